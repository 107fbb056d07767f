#include "scenarios/traffic/timed_traffic.h"

#include <algorithm>

#include "sim/faults/fault_state.h"
#include "topologies/hardware/hardware.h"

namespace fabricscope {

void TimedTraffic::write_members(JsonWriter& json) const {
  json.format("fabricscope.traffic");
  write_traffic_members(json, report());
  if (!sweep.empty()) write_sweep(json.key("sizes"), sweep);
}

TimedTraffic time_traffic(const Fabric& fabric, const TrafficStudy& study) {
  TrafficRequest request = study.request;
  TrafficOptions options = study.options;
  const std::vector<LinkId> failed = failed_from_start(options.faults, *fabric.topology);
  OperationScheduler scheduler(
      {fabric.topology, failed.empty() ? fabric.paths : fabric.paths->without(failed)},
      request.seed, study.library);
  const std::uint64_t first = request.size_bytes.value_or(1);
  const auto sizes = swept_sizes(first, study.max_bytes.value_or(first), study.step_factor);
  TimedTraffic timed{.fabric = fabric, .is_pattern = request.pattern.has_value()};
  for (const std::uint64_t size : sizes) {
    if (request.size_bytes) request.size_bytes = size;
    timed.program = build_program(request, scheduler);
    if (study.wants_timeline && timed.program.phases.empty() &&
        timed.program.flow_count() <= max_recorded_flow_count)
      options.records_flows = true;
    timed.result = simulate_traffic(fabric, timed.program, options);
    if (size == sizes.back())
      try_seeds(fabric, timed.program, options, study.seed_count, timed.result);
    if (study.max_bytes) timed.sweep.push_back(sweep_row(size, timed.report()));
    if (!timed.result.completion) break;
  }
  std::ranges::move(switch_warnings(*fabric.topology), std::back_inserter(timed.result.warnings));
  return timed;
}

}  // namespace fabricscope
