#include "scenarios/live/workload_cost.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

#include "model/basics/descriptor.h"
#include "model/basics/process.h"
#include "model/io/json_reader.h"
#include "model/io/json_writer.h"
#include "model/io/topology_file.h"

namespace fabricscope {
namespace {

constexpr const char* no_faults = "[]";
constexpr std::chrono::minutes longest_simulation_time{10};
constexpr std::size_t outcome_limit = 4096;

/// So that an estimate which wavers from round to round is simulated once.
double first_digit_of(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)));
  return std::round(value / unit) * unit;
}

/// As `traffic --faults` takes it. Nothing for a finding that no fault of the simulator stands for.
std::optional<std::string> faults_of(const Finding& finding) {
  const bool is_node = finding.links.empty();
  const double loss_rate = finding.loss_rate.value_or(0);
  const bool is_out = finding.kind == FindingKind::down || finding.kind == FindingKind::flap ||
                      (loss_rate > 0.9 && finding.kind != FindingKind::endpoint);
  const bool is_delay = finding.kind == FindingKind::slow_link && finding.extra_delay_ns > 0;
  if (!is_out && !is_delay && loss_rate == 0) return std::nullopt;
  return "[" + json_object([&](JsonWriter& json) {
           json.field(is_node ? "node" : "link", is_node ? finding.node : finding.links.front());
           json.field_if_set("direction_from", finding.direction_from);
           if (is_out) return json.field("kind", is_node ? "switch_down" : "link_down");
           if (is_delay) {
             json.field("kind", "link_delay");
             return json.field("extra_delay_ns",
                               first_digit_of(finding.extra_delay_ns.value_or(1)));
           }
           json.field("kind", finding.kind == FindingKind::endpoint ? "endpoint_loss"
                              : is_node                             ? "switch_loss"
                                                                    : "link_loss");
           json.field("loss_rate", first_digit_of(loss_rate));
         }) +
         "]";
}

}  // namespace

WorkloadCost::WorkloadCost(std::string workload, const std::shared_ptr<const Topology>& topology)
    : workload_(std::move(workload)), topology_(topology) {
  if (const Outcome& healthy = *outcome_of(no_faults, true); !healthy.completion_ns)
    throw InputError("--workload: it does not run on the cluster's fabric: " + healthy.error);
}

WorkloadCost::~WorkloadCost() { stop_.request_stop(); }

auto WorkloadCost::simulate(const Topology& topology, const std::string& faults) const -> Outcome {
  const Descriptor file(memfd_create("faults", MFD_CLOEXEC));
  if (!file || write(file.get(), faults.data(), faults.size()) != std::ssize(faults))
    throw_errno("memfd_create");
  const ProcessResult result = run_process(
      {.arguments = {fmt::format("/proc/{}/exe", getpid()), "traffic", "/dev/stdin",
                     "--workload=" + workload_,
                     fmt::format("--faults=/proc/{}/fd/{}", getpid(), file.get()), "--json", "-q"},
       .input = topology_json(topology),
       .timeout = longest_simulation_time,
       .output_limit_bytes = std::size_t{64} << 20,
       .stop = stop_.get_token()});
  if (result.output.empty()) {
    const std::string_view prefix = "error: ";
    return {.error = result.errors.substr(result.errors.starts_with(prefix) ? prefix.size() : 0)};
  }
  const auto completion = JsonValue::parse({"traffic", result.output}).find("completion_ns");
  if (!completion) return {.error = "some of its flows never arrive", .does_stall = true};
  return {completion->number(0, INFINITY)};
}

auto WorkloadCost::outcome_of(const std::string& faults, bool waits) -> const Outcome* {
  const auto take = [&] {
    if (running_.valid() &&
        (waits || running_.wait_for(std::chrono::seconds(0)) == std::future_status::ready))
      try {
        outcomes_[running_faults_] = running_.get();
      } catch (const std::exception& error) {
        outcomes_[running_faults_] = {.error = error.what()};
      }
  };
  take();
  if (!outcomes_.contains(faults) && !running_.valid()) {
    running_faults_ = faults;
    running_ = std::async(std::launch::async, [this, topology = topology_, faults] {
      return simulate(*topology, faults);
    });
    take();
  }
  const auto found = outcomes_.find(faults);
  return found == outcomes_.end() ? nullptr : &found->second;
}

void WorkloadCost::amend(Finding& finding, const std::shared_ptr<const Topology>& topology,
                         bool waits) {
  const std::optional<std::string> faults = faults_of(finding);
  if (!faults || !finding.stakes) return;
  if (topology != topology_ || outcomes_.size() > outcome_limit) {
    stop_.request_stop();
    running_ = {};
    stop_ = {};
    outcomes_.clear();
    topology_ = topology;
  }
  const Outcome* healthy = outcome_of(no_faults, waits);
  const Outcome* faulty =
      healthy != nullptr && healthy->completion_ns ? outcome_of(*faults, waits) : healthy;
  if (faulty == nullptr) return;
  if (faulty->completion_ns)
    finding.stakes->slowdown =
        std::round(*faulty->completion_ns / healthy->completion_ns.value_or(1) * 1e3) / 1e3;
  else
    finding.evidence.push_back(faulty != healthy && faulty->does_stall
                                   ? "with it the simulated workload never ends"
                                   : "the workload could not be simulated: " + faulty->error);
}

}  // namespace fabricscope
