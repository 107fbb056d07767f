// One simulated round on 16,384 NICs: as many probes as links, with 100 packets each.

#include <benchmark/benchmark.h>

#include "model/basics/random.h"
#include "sim/backend/sim_backend.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

/// Probes between random endpoints nearly all take the longest paths, so a plan's cost no more.
void simulate_round(benchmark::State& state, const std::string& spec) {
  SimBackend backend(load_fabric({spec}));
  const Topology& topology = *backend.fabric().topology;
  const std::uint64_t endpoint_count = topology.endpoints().size();
  Random random(1);
  std::vector<Probe> probes;
  for (LinkId link = 0; link < topology.link_count(); ++link) {
    const auto src = static_cast<std::uint32_t>(link % endpoint_count);
    const auto dst =
        static_cast<std::uint32_t>((src + 1 + random.below(endpoint_count - 1)) % endpoint_count);
    probes.push_back({.src = {src}, .dst = {dst}, .packet_count = 100});
  }
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(backend.run(probes, {.timeout = std::chrono::milliseconds(100),
                                                  .spread = std::chrono::milliseconds(900)}));
    benchmark::DoNotOptimize(backend.read_counters());
  }
  state.counters["probes"] = static_cast<double>(probes.size());
}

BENCHMARK_CAPTURE(simulate_round, spine_leaf, "spine-leaf:leaves=512,spines=32,nics_per_leaf=32")
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(simulate_round, fat_tree, "fat-tree:endpoints=16384")
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(simulate_round, hammingmesh, "hammingmesh:board=4x4,grid=32x32")
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(simulate_round, torus, "torus:dims=32x32x16")->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace fabricscope
