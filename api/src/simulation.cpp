#include <fabricscope/simulation.h>
#include <fmt/core.h>

#include <algorithm>

#include "api/src/access.h"
#include "model/basics/text.h"
#include "scenarios/run/settings.h"
#include "scenarios/run/simulated_run.h"
#include "scenarios/traffic/timed_traffic.h"
#include "sim/faults/fault_file.h"
#include "sim/world/transport_file.h"

namespace fabricscope::v1 {
namespace {

std::optional<std::uint32_t> count_within(std::string_view name, std::optional<std::uint32_t> count,
                                          std::uint32_t low, std::uint32_t high) {
  if (count && (*count < low || *count > high))
    throw InputError(fmt::format("{} must be from {} to {}", name, low, high));
  return count;
}

TrafficStudy study_of(const Topology& topology, TrafficRequest request,
                      const TrafficOptions& options) {
  request.src = options.src;
  request.dst = options.dst;
  request.placement = options.placement;
  request.rank_count = count_within("rank_count", options.rank_count, 2, max_node_count);
  request.seed = options.seed;
  const auto* model = std::ranges::find(model_kind_names, options.model);
  if (model == model_kind_names.end())
    throw InputError(fmt::format("unknown model {}; {}", quote(options.model),
                                 suggest(options.model, model_kind_names)));
  TrafficStudy study{std::move(request),
                     load_library(options.library),
                     {network_options(static_cast<ModelKind>(model - model_kind_names.begin()),
                                      SharingKind::fast, std::nullopt, ""),
                      options.seed}};
  study.library.qp_count = count_within("qp_count", options.qp_count, 1, max_qp_count).value_or(1);
  if (!options.transport.empty())
    study.options.network.transport = load_transport(options.transport, options.transport);
  for (const std::string& name : options.failed)
    study.options.faults.push_back(failure_of(name, topology));
  return study;
}

Timing timing_of(const Fabric& fabric, TrafficRequest request, const TrafficOptions& options) {
  const auto in_ns = [](std::optional<Duration> time) {
    return time ? std::optional(to_ns(*time)) : std::nullopt;
  };
  const fabricscope::Fabric& inner = Access::inside(fabric);
  const TimedTraffic timed =
      time_traffic(inner, study_of(*inner.topology, std::move(request), options));
  return {in_ns(timed.result.completion), in_ns(timed.result.bound), timed.report().bottleneck(),
          timed.result.warnings, json_object([&](JsonWriter& json) { timed.write_members(json); })};
}

}  // namespace

Timing time_pattern(const Fabric& fabric, const std::string& pattern, std::uint64_t size_bytes,
                    const TrafficOptions& options) {
  return with_public_errors([&] {
    return timing_of(
        fabric,
        {.pattern = pattern_named(pattern), .size_bytes = checked_message_bytes(size_bytes)},
        options);
  });
}

Timing time_workload(const Fabric& fabric, const std::string& file, const TrafficOptions& options) {
  return with_public_errors([&] { return timing_of(fabric, {.workload_files = {file}}, options); });
}

Timing time_flows(const Fabric& fabric, const std::string& file, const TrafficOptions& options) {
  return with_public_errors([&] { return timing_of(fabric, {.flows_file = file}, options); });
}

ScenarioResult run_scenario(const std::string& file, const std::vector<std::string>& settings) {
  return with_public_errors([&] {
    const Scenario scenario =
        read_scenario(with_settings(JsonValue::read(file), converted(settings, parse_setting)));
    const fabricscope::Plan plan = standing_plan(scenario, scenario.fabric);
    check_run_size(scenario, plan, false);
    SimulatedRun run = simulate(scenario, plan);
    return ScenarioResult{Access::outside(std::move(run.diagnosis)), run.score.precision(),
                          run.score.recall(),
                          converted(run.jobs,
                                    [](const JobCost& job) {
                                      return JobResult{job.name, job.slowdown()};
                                    }),
                          std::move(run.warnings)};
  });
}

}  // namespace fabricscope::v1
