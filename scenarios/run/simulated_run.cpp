#include "scenarios/run/simulated_run.h"

#include <fmt/core.h>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "scenarios/score/causes.h"
#include "sim/backend/sim_backend.h"
#include "sim/faults/fault_parameter.h"
#include "sim/traffic/background.h"

namespace fabricscope {
namespace {

constexpr double max_simulated_days = 90;
constexpr double max_simulated_packet_count = 1e11;
/// Keeps measurements.csv below the size of file that `diagnose` reads.
constexpr double max_recorded_row_count = 15e6;
constexpr int max_flaps_per_round = 1000;

FaultSite site_of(const Fault& fault, const Topology& topology) {
  if (!fault.node) return FaultSite::link;
  return topology.is_endpoint(*fault.node) ? FaultSite::endpoint : FaultSite::switch_node;
}

TrueFault true_fault(const Fault& fault, const Topology& topology) {
  TrueFault result{.kind = std::string(name_of(fault.kind)),
                   .from_round = fault.from_round,
                   .until_round = end_round(fault),
                   .causes = causes_of(fault.kind, site_of(fault, topology)),
                   .is_event = is_host_event(fault.kind)};
  if (fault.link) result.link = topology.link(*fault.link).name;
  if (fault.node) result.node = topology.node(*fault.node).name;
  if (fault.direction_from) result.direction_from = topology.node(*fault.direction_from).name;
  if (const FaultParameter* parameter = severity_parameter(fault.kind)) {
    result.severity_key = parameter->key;
    result.severity = parameter->severity(fault);
  }
  if (fault.node && fault.kind == FaultKind::pfc_storm)
    for (const ArcId arc : arcs_of(fault, topology))
      result.paused_links.push_back(topology.link(link_of(arc)).name);
  return result;
}

/// Leaves out faults that did nothing: those of size zero, and those due after the last round.
Truth truth_of(const Scenario& scenario, std::span<const Fault> faults, const SimBackend& backend,
               std::uint32_t round_count) {
  const Topology& topology = *scenario.fabric.topology;
  Truth truth{.seed = scenario.simulator.seed};
  for (const Fault& fault : faults) {
    TrueFault entry = true_fault(fault, topology);
    if (fault.from_round < round_count && (entry.severity_key.empty() || entry.severity > 0))
      truth.faults.push_back(std::move(entry));
  }
  for (const LinkId link : backend.congested_links())
    truth.congested_links.push_back(topology.link(link).name);
  return truth;
}

/// What the reader cannot know from the fault alone.
void check_fault(const Fault& fault, const std::string& place, const Scenario& scenario,
                 const SimBackend& backend) {
  const std::chrono::nanoseconds round = scenario.simulator.round_interval;
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: {}: {}", scenario.file_name, place, cause));
  };
  if (!backend.can_inject(fault))
    refuse(fmt::format(
        "{} cannot overload this link. A queue builds only where a node forwards more than "
        "the link carries; raise flow_count, or pick another link or direction",
        count_of(fault.flow_count, "flow")));
  if (fault.offset >= round)
    refuse("offset_ms must be below round_interval_ms; use from_round for whole rounds");
  if (fault.down_time.value_or(round) + fault.up_time.value_or(round) < round / max_flaps_per_round)
    refuse(fmt::format("down_ms and up_ms give over {} flaps a round; use link_loss with burst_ms",
                       max_flaps_per_round));
}

}  // namespace

void check_run_size(const Scenario& scenario, const Plan& plan, bool is_recorded) {
  const MonitorOptions& options = scenario.monitor;
  std::uint32_t round_count = 0;
  try {
    round_count = planned_round_count(plan, options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", scenario.file_name, error.what()));
  }
  const double row_count = static_cast<double>(plan.probes.size()) * round_count;
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("{}: rounds: {} of {} {}", scenario.file_name,
                                 count_of(round_count, "round"),
                                 count_of(plan.probes.size(), "probe"), cause));
  };
  if (to_ns(options.round_interval) / 86400e9 * round_count > max_simulated_days)
    refuse(fmt::format("last over {} simulated days; lower rounds or round_interval_ms",
                       max_simulated_days));
  if (2 * row_count * options.packets_per_probe.value_or(100) > max_simulated_packet_count &&
      !options.packet_budget)
    refuse(fmt::format("send over {:g} packets; lower rounds or packets_per_probe",
                       max_simulated_packet_count));
  if (is_recorded && row_count > max_recorded_row_count)
    refuse(fmt::format("give over {:.0f} measurements; lower rounds, or run without -o",
                       max_recorded_row_count));

  const auto warn_if_late = [&](const std::string& place, std::uint32_t round) {
    if (round >= round_count)
      log_warning(
          fmt::format("{}: from_round {} is after the last round, {}, so that fault never starts",
                      place, round, round_count - 1));
  };
  for (std::size_t index = 0; index < scenario.faults.size(); ++index)
    warn_if_late(fmt::format("{}: faults[{}]", scenario.file_name, index),
                 scenario.faults[index].from_round);
  for (const RandomFaults& entry : scenario.random_faults)
    warn_if_late(entry.place, entry.latest_round);
}

SimulatedRun simulate(const Scenario& scenario, const Plan& plan, RunFiles* files) {
  SimBackend backend(scenario.fabric, scenario.simulator);
  std::vector<Fault> faults = scenario.faults;
  draw_faults(
      scenario.random_faults, *scenario.fabric.topology, scenario.simulator.seed,
      [&](const Fault& fault) { return backend.can_inject(fault); }, faults);
  for (std::size_t index = 0; index < faults.size(); ++index)
    check_fault(faults[index],
                index < scenario.faults.size() ? fmt::format("faults[{}]", index) : "random_faults",
                scenario, backend);

  Instant round_end{};
  std::uint32_t overrun_count = 0;
  RunHooks hooks;
  hooks.before_rounds = [&](Monitor&) {
    round_end = backend.now();
    backend.inject(faults);
    if (scenario.traffic)
      backend.start_traffic(
          read_background_traffic(*scenario.traffic, scenario.fabric, scenario.simulator.seed));
  };
  hooks.after_round = [&](const RoundReport& report, const Monitor&) {
    if (files != nullptr) files->add(report.record);
    round_end += scenario.simulator.round_interval;
    overrun_count += backend.now() > round_end ? 1 : 0;
    return true;
  };
  SimulatedRun run{.diagnosis = probe_fabric(scenario.fabric, plan, backend, scenario, hooks)};
  if (overrun_count > 0 && !faults.empty())
    log_warning(fmt::format("{} ended late, so faults may show in earlier rounds than their own",
                            count_of(overrun_count, "round")));
  run.truth = truth_of(scenario, faults, backend, run.diagnosis.round_count);
  run.score = score_findings(run.truth, run.diagnosis.findings);
  run.peak_utilisations = backend.peak_utilisations();
  return run;
}

}  // namespace fabricscope
