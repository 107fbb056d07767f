#include "sim/traffic/simulation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "model/basics/error.h"
#include "sim/traffic/run/program_runner.h"

namespace fabricscope {
namespace {

constexpr std::ptrdiff_t busiest_count = 10;
constexpr Duration longest_traffic = std::chrono::days(50);

std::vector<LinkUse> busiest_links(const ResourceLoad& load, const FabricResources& resources) {
  const ResourceTally busy_ns = resources.busy_ns(load);
  // Times in a float, so that links which differ by rounding alone go by id.
  std::vector<std::pair<float, ResourceId>> order;
  for (const ResourceId id : busy_ns.used())
    order.emplace_back(-static_cast<float>(busy_ns[id]), id);
  const auto end = order.begin() + std::min(std::ssize(order), busiest_count);
  std::ranges::partial_sort(order, end);
  std::vector<LinkUse> uses;
  for (const auto& [key, id] : std::span(order.begin(), end))
    uses.push_back({resources.arc_of(id), resources.port_name(id), std::round(load.wire_bytes[id]),
                    from_ns(busy_ns[id])});
  return uses;
}

/// A bound that is reached may come out above the time, as each step is rounded on its own, and
/// as skipped frames may be credited a little too fast.
Duration without_rounding(Duration bound, Duration time, std::uint64_t step_count,
                          const SharingOptions& options) {
  const double share = 1e-6 + (options.model == ModelKind::frame ? options.tolerance : 0);
  const auto rounding = Duration(2 * (step_count + 1)) + from_ns(to_ns(time) * share);
  return bound <= time + rounding ? std::min(bound, time) : bound;
}

void summarise(const traffic::Ledger& ledger, World& world, TrafficResult& result) {
  result.finished_count = ledger.finished_count;
  result.simulated_count = ledger.simulated_count;
  result.shortest = ledger.durations.percentile(0);
  result.p50 = ledger.durations.percentile(0.5);
  result.p90 = ledger.durations.percentile(0.9);
  result.p99 = ledger.durations.percentile(0.99);
  result.longest = ledger.durations.percentile(1);
  result.busiest = busiest_links(ledger.load, world.state().resources());
  result.has_blurred_flow_times = world.network().has_blurred_flow_times();
  result.model = world.state().options().sharing.model;
  result.transport = world.state().transport().name;
  result.frames = world.network().frame_totals();
  result.warnings = world.network().caveats();
  result.stalled = world.network().stalled_flows();
  std::ranges::stable_sort(result.stalled, {}, [](const StalledFlow& unfinished) {
    return std::pair(unfinished.flow.src, unfinished.flow.dst);
  });
}

}  // namespace

TrafficResult simulate_traffic(const Fabric& fabric, const TrafficProgram& program,
                               const TrafficOptions& options) {
  TrafficResult result{.flow_count = program.flow_count()};
  if (options.records_flows && result.flow_count > max_recorded_flow_count)
    throw InputError(
        fmt::format("{} flows are too many to write out, and {} is the limit; use "
                    "fewer ranks",
                    result.flow_count, max_recorded_flow_count));
  std::uint64_t step_count = 0;
  for (const Phase& phase : program.phases) step_count += phase.schedule.step_count();
  World world(fabric, {.seed = options.seed,
                       .sharing = options.sharing,
                       .horizon = longest_traffic,
                       .step_count = std::max<std::uint64_t>(step_count, 1),
                       .tracing = options.tracing});
  world.inject(options.faults);
  traffic::Ledger ledger{.keeps_records = options.records_flows};
  traffic::Stage stage(world, ledger);
  traffic::ProgramRunner runner(stage, program);
  world.run_until([&] { return runner.is_finished(); }, [&] { return runner.is_stuck(); });

  result.port_samples = std::move(world.readings().port_samples);
  result.phases = runner.close_books();
  for (PhaseOutcome& phase : result.phases) {
    if (phase.start && phase.finish)
      phase.bound =
          without_rounding(phase.bound, *phase.finish - *phase.start, step_count, options.sharing);
  }
  if (runner.is_finished()) {
    result.completion = runner.completion();
    result.bound =
        without_rounding(runner.bound(), runner.completion(), step_count, options.sharing);
  }
  summarise(ledger, world, result);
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

}  // namespace fabricscope
