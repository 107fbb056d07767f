#include <gtest/gtest.h>

#include <map>
#include <queue>
#include <tuple>

#include "model/basics/random.h"
#include "sim/traffic/input/request.h"
#include "sim/traffic/simulation.h"
#include "topologies/load.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {
namespace {

/// An event for each frame at each node. A node stores a frame whole, gives it to its next slot in
/// turn, and the link sends it when free. `path` replaces the slots for a flow that is not sprayed.
double frame_by_frame_ns(const Fabric& fabric, const Flow& flow, const Path& path) {
  const Topology& topology = *fabric.topology;
  const Physics& physics = topology.physics();
  using Arrival = std::tuple<double, std::uint64_t, NodeId>;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals;
  for (std::uint64_t offset = 0; offset < flow.size_bytes; offset += physics.mtu_bytes)
    arrivals.emplace(0, offset, flow.src);
  std::map<Place, std::size_t> turns;
  std::map<ArcId, double> free_ns;
  std::vector<ArcId> slots;
  double last_ns = 0;
  for (; !arrivals.empty(); arrivals.pop()) {
    const auto [time_ns, offset, node] = arrivals.top();
    last_ns = time_ns;
    if (node == flow.dst) continue;
    fabric.paths->next_arcs(node, flow.dst, 0, slots);
    for (const ArcId arc : path)
      if (topology.tail(arc) == node) slots = {arc};
    const ArcId arc = slots[turns[node]++ % slots.size()];
    const auto bytes = std::min<std::uint64_t>(physics.mtu_bytes, flow.size_bytes - offset) +
                       physics.frame_overhead_bytes;
    const double ready_ns = time_ns + (node == flow.src ? 0 : to_ns(physics.switch_latency));
    free_ns[arc] = std::max(free_ns[arc], ready_ns) +
                   static_cast<double>(bytes) * 8 / topology.link(link_of(arc)).rate_gbps;
    arrivals.emplace(free_ns[arc] + to_ns(topology.latency(link_of(arc))), offset,
                     fabric.place_after(arc));
  }
  return last_ns;
}

Fabric with_mixed_links(const Fabric& fabric, Random& random) {
  TopologyData data = fabric.topology->data();
  for (Link& link : data.links) {
    link.rate_gbps = random.uniform(100, 800);
    link.latency = from_ns(random.uniform(100, 300));
  }
  return make_fabric(Topology(std::move(data)));
}

void expect_frame_exact(const Fabric& fabric, Random& random, const NetworkOptions& options) {
  const auto endpoints = fabric.topology->endpoints();
  const std::uint64_t src = random.below(endpoints.size());
  const std::uint64_t dst = (src + 1 + random.below(endpoints.size() - 1)) % endpoints.size();
  const std::uint64_t mtu_bytes = fabric.topology->physics().mtu_bytes;
  const std::uint64_t size_bytes = mtu_bytes * (1 + random.below(random.chance(0.8) ? 20 : 200)) -
                                   (random.chance(0.5) ? random.below(mtu_bytes) : 0);
  OperationScheduler scheduler(fabric, 1);
  const TrafficRequest request{
      Pattern::pair, size_bytes, {}, std::to_string(src), std::to_string(dst)};
  const TrafficResult result = simulate_traffic(fabric, build_program(request, scheduler),
                                                {.network = options, .records_flows = true});
  const FlowRecord& record = result.flows.at(0);
  // Frames round their times up to whole picoseconds.
  const double slack_ns =
      0.01 + (options.model == ModelKind::frame
                  ? 1e-3 * static_cast<double>(size_bytes) / static_cast<double>(mtu_bytes)
                  : 0);
  EXPECT_NEAR(to_ns(record.finish.value_or(Duration())),
              frame_by_frame_ns(fabric, record.flow, record.path), slack_ns)
      << src << " to " << dst << ", " << size_bytes << " bytes";
}

TEST(FrameTiming, APairMatchesAFrameByFrameOracleOnEveryFamily) {
  Random random(1);
  for (const char* spec :
       {"fat-tree:k=4", "fat-tree:k=4,routing=spray", "torus:dims=4x3x2",
        "torus:dims=4x4,routing=spray",
        "spine-leaf:leaves=2,spines=3,nics_per_leaf=2,uplink_gbps=100,routing=spray",
        "hammingmesh:board=2x2,grid=3x3", "sg2262-clos:chips=16", "sg2262-cube",
        "sg2262-all2all-clos:clusters=4,chips_per_cluster=4",
        "sg2262-clos-clos:clusters=2,chips_per_cluster=8",
        "sg2262-lowcost-clos-clos:clusters=2,chips_per_cluster=4",
        "sg2262-lowcost-all2all-clos:clusters=2,chips_per_cluster=4"}) {
    SCOPED_TRACE(spec);
    const Fabric fabric = load_fabric({spec});
    for (int trial = 0; trial < 20; ++trial) {
      const SharingKind sharing = trial % 4 == 0 ? SharingKind::simgrid : SharingKind::fast;
      // A slow link among fast ones builds a queue, which must neither pause nor mark.
      const NetworkOptions frames{
          .tolerance = 0,
          .model = ModelKind::frame,
          .transport = Transport{.buffer_bytes = 1 << 30, .dcqcn = std::nullopt}};
      for (const NetworkOptions& options : {NetworkOptions{sharing}, frames}) {
        expect_frame_exact(fabric, random, options);
        expect_frame_exact(with_mixed_links(fabric, random), random, options);
      }
      expect_frame_exact(fabric, random, {.model = ModelKind::frame});
    }
  }
}

}  // namespace
}  // namespace fabricscope
