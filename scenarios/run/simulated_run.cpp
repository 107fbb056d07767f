#include "scenarios/run/simulated_run.h"

#include <fmt/core.h>

#include "model/basics/log.h"
#include "model/basics/progress.h"
#include "model/basics/text.h"
#include "scenarios/run/truth_keeper.h"
#include "scenarios/score/score_file.h"
#include "sim/backend/sim_backend.h"
#include "sim/faults/congestion.h"
#include "sim/traffic/frame_forecast.h"
#include "topologies/hardware/hardware.h"

namespace fabricscope {
namespace {

constexpr double max_simulated_days = 90;
constexpr double max_simulated_packet_count = 1e11;
/// Keeps measurements.csv below the size of file that `diagnose` reads.
constexpr double max_recorded_row_count = 15e6;
constexpr int max_flaps_per_round = 1000;

bool can_probes_see(const Fault& fault, const Scenario& scenario) {
  return can_probes_see(scenario.fabric, fault,
                        stream_seed(scenario.simulator.seed, SeedStream::cross_flows));
}

/// What the reader cannot know from the fault alone.
void check_fault(const ScenarioFault& planned, const std::string& place, const Scenario& scenario) {
  const Duration round = scenario.simulator.round_interval;
  const Fault fault = planned.timed(round);
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: {}: {}", scenario.file_name, place, cause));
  };
  if (!can_probes_see(fault, scenario))
    refuse(fmt::format(
        "{} cannot overload this link. A queue builds only where a node forwards more than "
        "the link carries; raise flow_count, or pick another link or direction",
        count_of(fault.link_effect().cross_flow_count, "flow")));
  if (planned.offset >= round)
    refuse("offset_ms must be below round_interval_ms; use from_round for whole rounds");
  if (const auto rhythm = fault.rhythm();
      rhythm && !rhythm->is_random && rhythm->on + rhythm->off < round / max_flaps_per_round)
    refuse(fmt::format("down_ms and up_ms give over {} flaps a round; use link_loss with burst_ms",
                       max_flaps_per_round));
}

/// The listed faults, and those that the seed draws.
std::vector<ScenarioFault> faults_of(const Scenario& scenario) {
  std::vector<ScenarioFault> faults = scenario.faults;
  draw_faults(
      scenario.random_faults, *scenario.fabric.topology, scenario.simulator.seed,
      [&](const Fault& fault) { return can_probes_see(fault, scenario); }, faults);
  for (std::size_t index = 0; index < faults.size(); ++index)
    check_fault(faults[index],
                index < scenario.faults.size() ? fmt::format("faults[{}]", index) : "random_faults",
                scenario);
  return faults;
}

/// Jobs end their iterations after the last round, and then meet the faults of that round.
std::vector<Fault> timed_faults(std::span<const ScenarioFault> faults, Duration round,
                                std::uint32_t round_count) {
  std::vector<Fault> timed;
  for (const ScenarioFault& fault : faults) {
    if (fault.from_round >= round_count) continue;
    timed.push_back(fault.timed(round));
    if (fault.end_round() > round_count) timed.back().end = never;
  }
  return timed;
}

/// From when on the faults that last are all in force, and the routes have followed them.
Duration last_lasting_start(std::span<const Fault> faults) {
  Duration start{};
  for (const Fault& fault : faults)
    if (fault.end == never)
      start = std::max(
          start, fault.start + (fault.takes_links_down() ? fault.milliseconds(reconvergence_key)
                                                         : Duration()));
  return start;
}

/// The faults and the traffic of one run, from round 0 on.
struct Script {
  std::vector<Fault> faults;
  TrafficSources traffic;
};

/// What the jobs did, and for how long the rounds lasted.
struct JobHistory {
  std::vector<JobLog> logs;
  Duration end{};
};

JobHistory run_rounds(const Scenario& scenario, const Plan& plan, const Script& script,
                      TruthKeeper& truth, RunFiles* files, SimulatedRun& run) {
  SimBackend backend(scenario.fabric, scenario.simulator);
  World& world = backend.world();
  std::optional<JobRunner> jobs;
  Duration origin{};
  Duration round_end{};
  std::uint32_t overrun_count = 0;
  RunHooks hooks;
  hooks.before_rounds = [&] {
    origin = round_end = world.now();
    world.inject(script.faults);
    jobs.emplace(world, script.traffic);
  };
  hooks.after_round = [&](const RoundReport& report) {
    if (files != nullptr) files->add(report.record);
    round_end += scenario.simulator.round_interval;
    overrun_count += world.now() > round_end ? 1 : 0;
    world.engine().advance_to(round_end);
    truth.add_round(std::exchange(world.readings().congested_links, {}));
  };
  run.diagnosis = probe_fabric(scenario.fabric, plan, backend, scenario, hooks);
  if (overrun_count > 0 && !script.faults.empty())
    run.warnings.push_back(
        fmt::format("{} ended late, so faults may show in earlier rounds than their own",
                    count_of(overrun_count, "round")));
  run.peak_utilisations = world.readings().peak_utilisations;
  const Duration end = world.now() - origin;
  const Progress progress("ending the jobs' last iterations");
  JobHistory history{jobs.value().finish(last_lasting_start(script.faults)), end};
  std::ranges::move(world.network().caveats(), std::back_inserter(run.warnings));
  std::ranges::move(switch_warnings(*scenario.fabric.topology), std::back_inserter(run.warnings));
  return history;
}

/// The same traffic on the same fabric, with no faults and no probes.
std::vector<JobLog> healthy_logs(const Scenario& scenario, const Script& script, Duration end) {
  const Progress progress("timing the jobs on the healthy fabric");
  WorldOptions options = scenario.simulator.world();
  options.is_watched = false;
  World world(scenario.fabric, options);
  JobRunner jobs(world, script.traffic);
  world.engine().advance_to(end);
  return jobs.finish(last_lasting_start(script.faults));
}

void add_job_costs(const Scenario& scenario, const Script& script, const JobHistory& history,
                   SimulatedRun& run) {
  if (history.logs.empty()) return;
  const std::vector<JobLog> healthy = std::ranges::any_of(script.faults, &Fault::touches_traffic)
                                          ? healthy_logs(scenario, script, history.end)
                                          : history.logs;
  for (std::size_t i = 0; i < healthy.size(); ++i) {
    const Job& job = script.traffic.jobs[i];
    run.jobs.push_back(job_cost(job, history.logs[i], healthy[i], script.faults, history.end));
    for (const std::string& warning : job.program.warnings)
      if (std::ranges::count(run.warnings, warning) == 0) run.warnings.push_back(warning);
    if (history.logs[i].ending == JobLog::Ending::stalled)
      run.warnings.push_back(fmt::format(
          "the job {} is stalled at the end of the run{}, and loads the fabric no more",
          quote(job.name),
          healthy[i].ending == JobLog::Ending::stalled ? ", even without the faults" : ""));
    if (history.logs[i].ending == JobLog::Ending::too_slow)
      run.warnings.push_back(fmt::format(
          "the job {} has no time, as its iteration goes on far beyond the last round; run more or "
          "longer rounds",
          quote(job.name)));
    if (job.start >= history.end)
      run.warnings.push_back(
          fmt::format("the job {} starts after the last round", quote(job.name)));
  }
}

/// With skipping, each change of the faults costs about an iteration of each job.
void announce_cost(const Scenario& scenario, const Script& script, std::uint32_t round_count) {
  const NetworkOptions& options = scenario.simulator.network;
  if (options.model != ModelKind::frame || !scenario.traffic) return;
  double hop_count = 0;
  if (options.is_exact())
    hop_count =
        forecast_hop_count(scenario.fabric, scenario.simulator.round_interval * round_count);
  else
    for (const Job& job : script.traffic.jobs)
      hop_count += forecast_hop_count(scenario.fabric, job.program, options) *
                   static_cast<double>(2 + script.faults.size());
  announce_long_play(hop_count, options);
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
  const SimOptions& options = scenario.simulator;
  const std::vector<ScenarioFault> faults = faults_of(scenario);
  Script script{
      timed_faults(faults, options.round_interval, planned_round_count(plan, scenario.monitor))};
  if (scenario.traffic)
    script.traffic = read_traffic_sources(*scenario.traffic, scenario.fabric, options.seed,
                                          options.round_interval, scenario.library);
  announce_cost(scenario, script, planned_round_count(plan, scenario.monitor));
  SimulatedRun run;
  TruthKeeper truth(*scenario.fabric.topology);
  add_job_costs(scenario, script, run_rounds(scenario, plan, script, truth, files, run), run);
  run.truth = truth.truth(options.seed, faults);
  run.score = score_findings(run.truth, run.diagnosis.findings);
  return run;
}

void write_simulation_members(JsonWriter& json, const SimulatedRun& run) {
  json.key("score").object([&] { write_score_members(json, run.score); });
  if (!run.jobs.empty()) write_job_costs(json.key("jobs"), run.jobs);
  json.field("warnings", run.warnings);
}

}  // namespace fabricscope
