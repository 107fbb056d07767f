// The time to solve one round of a 16,384-NIC fabric once the window of evidence is full.

#include <benchmark/benchmark.h>

#include "analysis/diagnosis/diagnoser.h"
#include "analysis/diagnosis/monitor.h"
#include "analysis/planning/binder.h"
#include "model/basics/random.h"
#include "sim/backend/sim_backend.h"
#include "sim/world/world.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

constexpr std::uint32_t timed_round_count = 8;

struct Recording {
  Plan plan;
  std::vector<RoundRecord> rounds;
};

/// With eight lossy and two slow links.
Recording record_run() {
  SimBackend backend(load_fabric({"spine-leaf:leaves=512,spines=32,nics_per_leaf=32"}),
                     {.background_loss_rate = 1e-4});
  const Fabric& fabric = backend.fabric();
  const Plan bound{fabric.topology,
                   Binder(fabric, backend).bind_plan(make_plan(fabric).plan).probes};
  Monitor monitor(fabric, bound, backend,
                  {.rounds = diagnosing::max_window_rounds + timed_round_count});
  Random random(1);
  std::vector<Fault> faults(10,
                            {.kind = &fault_kind("link_loss"), .values = {{"loss_rate", 0.01}}});
  faults[0] = faults[1] = {.kind = &fault_kind("link_delay"), .values = {{"extra_delay_ns", 2e4}}};
  for (Fault& fault : faults) fault.link = random.below(fabric.topology->link_count());
  backend.world().inject(faults);
  Recording recording{{fabric.topology}};
  while (!monitor.finished()) {
    const RoundRecord& record = recording.rounds.emplace_back(monitor.run_round().record);
    std::ranges::copy(record.probes, std::back_inserter(recording.plan.probes));
  }
  return recording;
}

/// The argument says whether each round also estimates every link's delay and loss.
void solve_round(benchmark::State& state) {
  static const Recording recording = record_run();
  diagnosing::Diagnoser diagnoser({recording.plan.topology});
  auto round = recording.rounds.begin();
  const auto solve_next = [&] {
    diagnoser.replay_round(recording.plan, round->measurements, round->counters);
    ++round;
  };
  while (round->round < diagnosing::max_window_rounds) solve_next();
  state.counters["finding_count"] = static_cast<double>(diagnoser.diagnosis().findings.size());
  while (state.KeepRunning()) {
    solve_next();
    if (state.range(0) != 0) benchmark::DoNotOptimize(diagnoser.diagnosis());
  }
}

BENCHMARK(solve_round)
    ->ArgName("with_estimates")
    ->Arg(0)
    ->Arg(1)
    ->Iterations(timed_round_count)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace fabricscope
