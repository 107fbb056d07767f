#include "hw/agent/agent.h"

#include "hw/agent/station.h"
#include "hw/host/diagnostics.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

constexpr std::uint64_t longest_wait_ms = 3'600'000;

std::vector<std::string> selectors_of(const rpc::Describe& order) {
  return {order.devices().begin(), order.devices().end()};
}

template <typename Order>
void check_trains(const Order& order) {
  within("the train count", order.trains_size(), 0, max_trains_per_request);
  std::uint64_t packet_count = 0;
  for (const rpc::Train& train : order.trains()) packet_count += train.packet_count();
  within("the packet count", packet_count, 0, max_packets_per_request);
}

}  // namespace

/// Checks requests, and hands them to the station of their kind of port.
class Agent::Service {
 public:
  Service(std::shared_ptr<const Machine> machine, std::uint32_t max_packets_per_second)
      : machine_(std::move(machine)),
        max_packets_per_second_(max_packets_per_second),
        nics_(make_nic_station(*machine_, max_packets_per_second)),
        npus_(make_npu_station(*machine_)) {}

  void serve(const rpc::Request& request, rpc::Response& response) {
    if (request.incarnation() != 0 && request.incarnation() != incarnation_) {
      response.set_restarted(true);
      throw RunError("the agent has restarted");
    }
    Station& station = request.is_for_npus() ? *npus_ : *nics_;
    switch (request.kind_case()) {
      case rpc::Request::kDescribe:
        return describe(request.describe(), *response.mutable_description());
      case rpc::Request::kArm:
        within("lifetime_ms", request.arm().lifetime_ms(), 1, 24 * longest_wait_ms);
        check_trains(request.arm());
        return station.arm(request.arm(), response);
      case rpc::Request::kFire:
        check(request.fire());
        return station.fire(request.fire(), response);
      case rpc::Request::kCollect:
        return station.collect(request.collect(), response);
      case rpc::Request::kTrace:
        return station.trace(request.trace(), settings_of(request.trace()), response);
      case rpc::Request::kReadCounters:
        within("the NIC count", request.read_counters().nics_size(), 0, 1024);
        return station.read_counters(request.read_counters(), response);
      case rpc::Request::kDiagnostic:
        return diagnose(request.diagnostic(), request.is_for_npus(), response);
      case rpc::Request::kExamine:
        return examine(request.examine(), response);
      case rpc::Request::KIND_NOT_SET:
        break;
    }
    throw InputError("this agent does not know the request; run `fabricscope cluster deploy`");
  }

  void stop() {
    nics_->stop();
    npus_->stop();
  }

 private:
  Station& station_of(TransportKind kind) {
    return kind == TransportKind::ascend ? *npus_ : *nics_;
  }

  void describe(const rpc::Describe& order, rpc::Description& description) {
    description.set_incarnation(incarnation_);
    *description.mutable_totals() = nics_->totals();
    if (order.no_devices()) return;
    const TransportKind kind = transport_named(order.transport());
    *description.mutable_totals() = station_of(kind).totals();
    const DeviceChoice choice = machine_->choose(kind, selectors_of(order));
    if (!choice.problem.empty()) return description.add_problems(choice.problem);
    for (const std::string& selector : choice.unmatched)
      description.add_problems(
          fmt::format("no {} device matches {}", name_of(kind), quote(selector)));
    if (choice.devices.empty() && choice.unmatched.empty())
      description.add_problems(fmt::format("no {} device", name_of(kind)));
    for (const Device& device : choice.devices) {
      try {
        rpc::Nic nic;
        nic.set_device(device.name);
        station_of(kind).open(kind, device, spec_of(order.marking()), nic);
        *description.add_nics() = std::move(nic);
      } catch (const std::runtime_error& error) {
        description.add_problems(device.name + ": " + error.what());
      }
    }
  }

  void check(const rpc::Fire& order) const {
    within("packets_per_second", order.packets_per_second(), 1, max_packets_per_second_);
    within("the timeout in ms", order.timeout_ns() / 1'000'000, 0, longest_wait_ms);
    within("the spread in ms", order.spread_ns() / 1'000'000, 0, longest_wait_ms);
    check_trains(order);
  }

  TraceSettings settings_of(const rpc::TraceFlows& order) const {
    within("the trace count", order.flows_size(), 0, max_trains_per_request);
    TraceSettings settings{
        spec_of(order.marking()).traffic_class, within("max_hops", order.max_hops(), 1, 64),
        std::chrono::milliseconds(within("timeout_ms", order.timeout_ms(), 1, 60'000)),
        within("traces_per_second", order.traces_per_second(), 1, max_packets_per_second_)};
    settings.deadline =
        std::chrono::steady_clock::now() + longest_trace_time(order.flows_size(), settings);
    return settings;
  }

  void diagnose(const rpc::RunDiagnostic& order, bool is_for_npus, rpc::Response& response) const {
    if (!is_for_npus || order.name() != "lldp")
      return response.set_output(run_diagnostic(order.name(), *machine_));
    for (const Device& npu : machine_->choose(TransportKind::ascend, {}).devices)
      (*response.mutable_device_outputs())[npu.name] = machine_->hccn_tool().lldp(npu);
  }

  void examine(const rpc::Describe& order, rpc::Response& response) {
    if (order.no_devices()) return;
    const std::vector<std::string> selectors = selectors_of(order);
    const Exam exam{.kind = transport_named(order.transport()),
                    .selectors = selectors,
                    .marking = spec_of(order.marking()),
                    .open_npu = [&](const Device& npu) {
                      rpc::Nic unused;
                      npus_->open(TransportKind::ascend, npu, spec_of(order.marking()), unused);
                    }};
    for (const HostCheck& check : examine_machine(*machine_, exam)) {
      rpc::Check& out = *response.add_checks();
      out.set_device(check.device);
      out.set_name(check.name);
      out.set_verdict(check.grade);
      out.set_detail(check.detail);
      out.set_remedy(check.remedy);
    }
  }

  std::shared_ptr<const Machine> machine_;
  std::uint32_t max_packets_per_second_;
  std::uint64_t incarnation_ = secret_number();
  std::unique_ptr<Station> nics_;
  std::unique_ptr<Station> npus_;
};

Agent::Agent(std::shared_ptr<const Machine> machine, std::uint32_t max_packets_per_second)
    : service_(std::make_unique<Service>(std::move(machine), max_packets_per_second)) {}

Agent::~Agent() = default;

rpc::Response Agent::serve(const rpc::Request& request) {
  rpc::Response response;
  try {
    service_->serve(request, response);
  } catch (const std::exception& error) {
    response.set_error(error.what());
  }
  return response;
}

void Agent::stop() { service_->stop(); }

}  // namespace fabricscope::hw
