#include "scenarios/run/probe_run.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/coverage/coverage.h"
#include "analysis/planning/binder.h"
#include "analysis/planning/probe_space.h"
#include "model/basics/log.h"
#include "model/basics/progress.h"
#include "model/basics/text.h"
#include "model/io/counter_file.h"
#include "model/io/measurement_file.h"
#include "model/io/plan_file.h"

namespace fabricscope {
namespace {

void warn_of_unprobed_links(const Fabric& fabric, std::span<const PlannedProbe> probes) {
  const Topology& topology = *fabric.topology;
  const std::vector<bool> is_crossed = planning::ProbeSpace(fabric).crossed_links(probes);
  std::vector<std::string> names;
  for (LinkId link = 0; link < topology.link_count(); ++link)
    if (!is_crossed[link] && topology.link(link).bundle.empty())
      names.push_back(topology.link(link).name);
  if (!names.empty())
    log_warning(fmt::format("no probe crosses {}, so a fault there would go unseen: {}",
                            count_of(names.size(), "link"), some_of(names)));
}

/// Of the first round, whose standing probes have the lowest ids.
std::uint32_t mean_standing_packet_count(const RoundRecord& record) {
  const auto standing_end = std::ranges::find_if(
      record.probes, [](const PlannedProbe& probe) { return probe.role != ProbeRole::standing; });
  std::uint64_t packet_count = 0;
  for (const Measurement& row : record.measurements)
    if (standing_end == record.probes.end() || row.probe < standing_end->id)
      packet_count += row.result.sent;
  const auto probe_count = std::max<std::uint64_t>(standing_end - record.probes.begin(), 1);
  return static_cast<std::uint32_t>(std::max<std::uint64_t>(packet_count / probe_count, 1));
}

}  // namespace

Plan standing_plan(const Scenario& scenario, const Fabric& fabric) {
  const Progress progress("planning");
  Plan plan = scenario.plan_file ? read_plan(*scenario.plan_file, fabric)
                                 : make_plan(fabric, scenario.planning).plan;
  if (scenario.plan_file && scenario.planning.redundancy > 1)
    log_warning("the saved plan is run as it is: redundancy applies only to probes planned anew");
  if (plan.probes.empty())
    throw InputError(scenario.plan_file ? *scenario.plan_file + ": the plan has no standing probes"
                                        : scenario.file_name +
                                              ": fabric: no two endpoints can reach each other, "
                                              "so there is nothing to probe");
  return plan;
}

Plan bound_plan(const Fabric& fabric, const Plan& plan, ProbeBackend& backend,
                const Scenario& scenario, PlannedPaths paths) {
  Binding binding = Binder(fabric, backend, scenario.planning).bind_plan(plan, paths);
  if (binding.probes.empty())
    throw RunError(
        "no probe could be bound: no trace followed a planned path. Check that the "
        "switches answer traces, and that the fabric is the one being probed");
  warn_of_unprobed_links(fabric, binding.probes);
  return {fabric.topology, std::move(binding.probes)};
}

Diagnosis probe_fabric(const Fabric& fabric, const Plan& plan, ProbeBackend& backend,
                       const Scenario& scenario, const RunHooks& hooks) {
  CheckedMonitor monitor(fabric, backend, scenario.monitor, [&](ProbeBackend& checked) {
    return bound_plan(fabric, plan, checked, scenario, first_paths(scenario));
  });
  hooks.before_rounds();
  while (!monitor.finished()) hooks.after_round(monitor.run_round());
  return monitor.diagnosis();
}

RunFiles::RunFiles(const Fabric& fabric, const Scenario& scenario)
    : fabric_(fabric),
      schedule_{.round_interval_ms = to_ns(scenario.monitor.round_interval) / 1e6,
                .probe_bytes = scenario.simulator.probe_bytes},
      plan_{fabric.topology, {}},
      measurements_(measurement_table()),
      counters_(counter_table()) {}

void RunFiles::add(const RoundRecord& record) {
  if (plan_.probes.empty()) {
    first_probe_count_ = record.probes.size();
    schedule_.packets_per_probe = mean_standing_packet_count(record);
  }
  plan_.probes.insert(plan_.probes.end(), record.probes.begin(), record.probes.end());
  write_measurements(measurements_, record.measurements);
  write_counters(counters_, *fabric_.topology, record.counters);
}

RunResultFiles RunFiles::take() {
  const Progress progress("measuring the coverage");
  const Coverage coverage = measure_coverage(
      fabric_, std::span(plan_.probes).first(first_probe_count_), {.schedule = schedule_});
  return recording_files(plan_, &coverage, measurements_.take(), counters_.take());
}

}  // namespace fabricscope
