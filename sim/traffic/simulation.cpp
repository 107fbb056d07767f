#include "sim/traffic/simulation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "model/basics/error.h"
#include "sim/traffic/frame_forecast.h"
#include "sim/traffic/library/scheduler.h"
#include "sim/traffic/run/composition.h"
#include "sim/traffic/run/program_runner.h"

namespace fabricscope {
namespace {

constexpr std::ptrdiff_t busiest_count = 10;
constexpr Duration longest_traffic = std::chrono::days(50);
/// About 100 MB, and a few seconds of composing.
constexpr std::uint64_t most_parts = 8'000'000;
constexpr std::uint64_t most_flows_for_seeds = 200'000;

std::vector<LinkUse> busiest_links(const ResourceLoad& load, const ResourceTally& busy_ns,
                                   const FabricResources& resources) {
  // Times in a float, so that links which differ by rounding alone go by id.
  std::vector<std::pair<float, ResourceId>> order;
  for (const ResourceId id : busy_ns.used())
    order.emplace_back(-static_cast<float>(busy_ns[id]), id);
  const auto end = order.begin() + std::min(std::ssize(order), busiest_count);
  std::ranges::partial_sort(order, end);
  std::vector<LinkUse> uses;
  for (const auto& [key, id] : std::span(order.begin(), end))
    uses.push_back({resources.arc_of(id), resources.port_name(id), std::round(load.wire_bytes[id]),
                    from_ns(busy_ns[id]), resources.is_inner(id)});
  return uses;
}

/// A bound that is reached may come out above the time, as each step is rounded on its own, and
/// as skipped frames may be credited a little too fast.
Duration without_rounding(Duration bound, Duration time, std::uint64_t step_count,
                          const NetworkOptions& options) {
  const double share = 1e-6 + (options.model == ModelKind::frame ? options.tolerance : 0);
  const auto rounding = Duration(2 * (step_count + 1)) + from_ns(to_ns(time) * share);
  return bound <= time + rounding ? std::min(bound, time) : bound;
}

void summarise(const traffic::Ledger& ledger, World& world, TrafficResult& result) {
  result.port_samples = std::move(world.readings().port_samples);
  result.finished_count = ledger.finished_count;
  result.simulated_count = ledger.simulated_count;
  result.shortest = ledger.durations.percentile(0);
  result.p50 = ledger.durations.percentile(0.5);
  result.p90 = ledger.durations.percentile(0.9);
  result.p99 = ledger.durations.percentile(0.99);
  result.longest = ledger.durations.percentile(1);
  const ResourceTally busy_ns = world.state().resources().busy_ns(ledger.load);
  result.busiest = busiest_links(ledger.load, busy_ns, world.state().resources());
  for (LinkId link = 0; link < world.state().topology().link_count(); ++link)
    result.link_busy_times.push_back(
        from_ns(std::max(busy_ns[forward_arc(link)], busy_ns[backward_arc(link)])));
  result.has_blurred_flow_times = world.network().has_blurred_flow_times();
  result.model = world.state().options().network.model;
  result.transport = world.state().transport().name;
  result.frames = world.network().frame_totals();
  std::ranges::move(world.network().caveats(), std::back_inserter(result.warnings));
  result.stalled = world.network().stalled_flows();
  std::ranges::stable_sort(result.stalled, {}, [](const StalledFlow& unfinished) {
    return std::pair(unfinished.flow.src, unfinished.flow.dst);
  });
}

/// Whether a program has groups side by side, or sends the same flows in several phases.
bool gains_from_composing(const TrafficProgram& program) {
  std::set<const Exchange*> seen;
  return std::ranges::any_of(program.phases, [&](const Phase& phase) {
    return phase.exchange->groups.size() > 1 ||
           (!phase.exchange->schedule.runs.empty() && !seen.insert(phase.exchange.get()).second);
  });
}

void keep_times(const TrafficProgram& program, std::span<const PhaseOutcome> outcomes,
                std::optional<Duration> completion, Duration bound, const NetworkOptions& options,
                TrafficResult& result) {
  result.phases = phase_rows(program, outcomes);
  result.outcomes.assign(outcomes.begin(), outcomes.end());
  std::uint64_t step_count = 0;
  for (PhaseRow& row : result.phases) {
    step_count += row.step_count;
    if (row.finish) row.bound = without_rounding(row.bound, row.time, step_count, options);
  }
  if (!completion) return;
  result.completion = completion;
  result.bound = without_rounding(bound, *completion, step_count, options);
  result.exposed_communication = *completion - compute_only_time(program);
}

bool compose_whole(World& world, const TrafficProgram& program, bool in_lockstep,
                   traffic::Ledger& ledger, TrafficResult& result) {
  const auto whole = traffic::compose(world, program, in_lockstep, ledger);
  if (!whole) return false;
  keep_times(program, whole->outcomes, whole->completion,
             std::max(whole->chain_bound, world.least_time(ledger.load.wire_bytes)),
             world.state().options().network, result);
  summarise(ledger, world, result);
  if (whole->has_shared_links)
    result.warnings.emplace_back(
        "each exchange of this large workload was simulated once, alone, and what overlapping "
        "ones cost each other is estimated from the links that they share; at tolerance 0 all "
        "flows are simulated");
  if (result.frames)
    result.warnings.emplace_back(
        "the counts of frames, pauses, marks and drops take each distinct exchange of this large "
        "workload once, however often it is repeated");
  return true;
}

/// Nothing where it set out to compose the program, and some flow could not finish.
std::optional<TrafficResult> simulate_in_new_world(const Fabric& fabric,
                                                   const TrafficProgram& program,
                                                   const TrafficOptions& options,
                                                   bool may_compose) {
  TrafficResult result{.flow_count = program.flow_count()};
  if (options.records_flows && result.flow_count > max_recorded_flow_count)
    throw InputError(
        fmt::format("{} flows are too many to write out, and {} is the limit; use "
                    "fewer ranks",
                    result.flow_count, max_recorded_flow_count));
  std::uint64_t step_count = 0;
  for (const Phase& phase : program.phases) step_count += phase.step_count();
  World world(fabric, {.seed = options.seed,
                       .network = options.network,
                       .horizon = longest_traffic,
                       .step_count = std::max<std::uint64_t>(step_count, 1),
                       .tracing = options.tracing});
  world.inject(options.faults);
  traffic::Ledger ledger{.keeps_records = options.records_flows};
  const bool is_exact =
      options.network.is_exact() || options.records_flows || !options.tracing.links.empty();
  const bool is_large = !is_exact && !traffic::fits_group_by_group(program, *fabric.topology);
  result.is_composed = may_compose && is_large && world.agenda().next_change() == never &&
                       gains_from_composing(program);
  const std::uint64_t part_count = traffic::part_count_of(program);
  const bool in_lockstep = part_count > most_parts || (is_large && !result.is_composed);
  result.warnings = program.warnings;
  if (in_lockstep && part_count > program.phases.size())
    result.warnings.emplace_back(traffic::lockstep_warning);

  if (result.is_composed) {
    if (!compose_whole(world, program, in_lockstep, ledger, result)) return std::nullopt;
  } else {
    traffic::Stage stage(world, ledger);
    traffic::ProgramRunner runner(stage, program, in_lockstep);
    world.run_until([&] { return runner.is_finished(); }, [&] { return runner.is_stuck(); });
    const std::vector<PhaseOutcome> outcomes = runner.close_books();
    keep_times(program, outcomes,
               runner.is_finished() ? std::optional(runner.completion()) : std::nullopt,
               runner.bound(), options.network, result);
    summarise(ledger, world, result);
  }
  if (const auto idle = std::ranges::find(options.faults, false, &Fault::touches_traffic);
      idle != options.faults.end())
    result.warnings.push_back(fmt::format(
        "{} concerns the probes' agent alone, and costs traffic nothing", idle->kind->name));
  result.flows = std::move(ledger.records);
  if (!program.phases.empty())
    std::ranges::stable_sort(result.flows, {}, [](const FlowRecord& record) {
      return std::tuple(record.start, record.phase, record.flow.src, record.flow.dst);
    });
  return result;
}

}  // namespace

TrafficResult simulate_traffic(const Fabric& fabric, const TrafficProgram& program,
                               const TrafficOptions& options) {
  NetworkOptions played = options.network;
  if (!options.tracing.links.empty()) played.tolerance = 0;
  announce_long_play(forecast_hop_count(fabric, program, played), played);
  if (auto result = simulate_in_new_world(fabric, program, options, true))
    return *std::move(result);
  return simulate_in_new_world(fabric, program, options, false).value();
}

void try_seeds(const Fabric& fabric, const TrafficProgram& program, TrafficOptions options,
               std::optional<std::uint32_t> seed_count, TrafficResult& result) {
  if (!result.completion) return;
  result.completions_by_seed = {*result.completion};
  if (!hashes_flows(fabric)) {
    if (seed_count > 1U)
      result.warnings.emplace_back(
          "the count of seeds has no effect: this fabric sprays all flows");
    return;
  }
  const bool is_reference = options.network.kind == SharingKind::simgrid;
  const bool is_cheap = !is_reference && options.network.model == ModelKind::flow;
  const std::uint64_t count = seed_count.value_or(std::min<std::uint64_t>(
      usual_seed_count, is_cheap ? 1 + most_flows_for_seeds / (result.simulated_count + 1) : 1));
  if (count == 1 && !seed_count && !is_reference)
    result.warnings.emplace_back(
        "under ECMP the time depends on the hash seed, and this costly run tried one; "
        "--seed-count 5 shows the range");
  options.records_flows = false;
  options.tracing = {};
  for (std::uint64_t i = 1; i < count; ++i) {
    ++options.seed;
    const std::optional<Duration> time = simulate_traffic(fabric, program, options).completion;
    if (time)
      result.completions_by_seed.push_back(*time);
    else
      result.warnings.push_back(
          fmt::format("under hash seed {} some flows do not finish", options.seed));
  }
}

}  // namespace fabricscope
