// The traces and the time that it takes to bind a plan's source ports, on the simulated backend.

#include <benchmark/benchmark.h>

#include "analysis/coverage/coverage.h"
#include "analysis/planning/binder.h"
#include "sim/backend/sim_backend.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

void bind_ports(benchmark::State& state, const std::string& spec, const SimOptions& options,
                PlannedPaths paths = PlannedPaths::traded) {
  SimBackend backend(load_fabric({spec}), options);
  const Plan plan = make_plan(backend.fabric()).plan;
  Binder binder(backend.fabric(), backend);
  Binding binding;
  while (state.KeepRunning()) binding = binder.bind_plan(plan, paths);
  const Coverage coverage = measure_coverage(backend.fabric(), binding.probes);
  const auto probe_count = static_cast<double>(binding.probes.size());
  state.counters["probes"] = probe_count;
  state.counters["replaced"] = static_cast<double>(binding.dropped.size());
  state.counters["missing_rank"] = coverage.max_rank - coverage.rank;
  state.counters["missing_directions"] = static_cast<double>(coverage.uncovered_directions.size());
  state.counters["noise_gain"] = coverage.noise_gain.value_or(0);
  state.counters["traces_per_probe"] = static_cast<double>(binder.trace_count()) / probe_count;
}

void once(benchmark::internal::Benchmark* run) { run->Iterations(1)->Unit(benchmark::kSecond); }

constexpr const char* leaf_spine = "spine-leaf:leaves=128,spines=32,nics_per_leaf=32";

BENCHMARK_CAPTURE(bind_ports, any_port, leaf_spine, {})->Apply(once);
BENCHMARK_CAPTURE(bind_ports, silent_hops, leaf_spine, {.tracing = {.answer_loss_rate = 0.05}})
    ->Apply(once);
BENCHMARK_CAPTURE(bind_ports, 64_ports, leaf_spine, {.source_port_count = 64})->Apply(once);
BENCHMARK_CAPTURE(bind_ports, 16_ports, leaf_spine, {.source_port_count = 16})->Apply(once);
BENCHMARK_CAPTURE(bind_ports, fat_tree_k32, "fat-tree:k=32", {})->Apply(once);
BENCHMARK_CAPTURE(bind_ports, saved_plan, leaf_spine, {}, PlannedPaths::kept)->Apply(once);
BENCHMARK_CAPTURE(bind_ports, saved_fat_tree_k32, "fat-tree:k=32", {}, PlannedPaths::kept)
    ->Apply(once);

}  // namespace
}  // namespace fabricscope
