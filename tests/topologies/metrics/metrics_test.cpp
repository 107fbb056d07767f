#include "topologies/metrics/metrics.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "tests/topologies/random_fabric.h"
#include "topologies/generators/generate.h"

namespace fabricscope {
namespace {

Reach reach_by_plain_search(const Topology& topology) {
  Reach reach;
  for (const NodeId src : topology.endpoints()) {
    // The -1 of a missing way becomes the largest value.
    std::vector<std::uint32_t> fewest(topology.node_count(), UINT32_MAX);
    for (const PlaneId plane : topology.planes_of(src)) {
      const auto hops = plain_distances(topology, src, plane);
      for (NodeId id = 0; id < hops.size(); ++id)
        fewest[id] = std::min(fewest[id], static_cast<std::uint32_t>(hops[id]));
    }
    for (const NodeId dst : topology.endpoints()) {
      if (dst >= src) break;
      if (fewest[dst] == UINT32_MAX)
        ++reach.unreachable_pair_count;
      else
        reach.diameter = std::max(reach.diameter, fewest[dst]);
    }
  }
  return reach;
}

/// Tries every side for every node, switches too.
double bisection_by_brute_force(const Topology& topology) {
  std::uint32_t endpoint_mask = 0;
  for (const NodeId id : topology.endpoints()) endpoint_mask |= 1U << id;
  double narrowest = 1e300;
  for (std::uint32_t side = 0; side < 1U << topology.node_count(); ++side) {
    if (std::popcount(side & endpoint_mask) != std::popcount(endpoint_mask) / 2) continue;
    double gbps = 0;
    for (const Link& link : topology.data().links)
      if (((side >> link.a ^ side >> link.b) & 1) != 0) gbps += link.rate_gbps;
    narrowest = std::min(narrowest, gbps);
  }
  return narrowest;
}

TEST(Metrics, ReachEqualsPlainSearch) {
  RandomSpecs specs(6);
  for (int trial = 0; trial < 300; ++trial) {
    // The first is larger than one batch of the search.
    const std::string spec = trial == 0 ? "torus:dims=17x17" : specs.any();
    TopologyData data = generate(spec).data();
    if (trial % 2 == 0)
      for (const LinkId link : specs.failures(Topology(data))) data.links[link].role = "cut";
    std::erase_if(data.links, [](const Link& link) { return link.role == "cut"; });
    const Topology topology(data);
    const Reach reach = measure_reach(topology);
    const Reach expected = reach_by_plain_search(topology);
    ASSERT_EQ(reach.diameter, expected.diameter) << spec;
    ASSERT_EQ(reach.unreachable_pair_count, expected.unreachable_pair_count) << spec;
  }
}

TEST(Metrics, BisectionOfSmallFabricsEqualsBruteForce) {
  RandomSpecs specs(7);
  Random random(7);
  for (int checked = 0; checked < 120;) {
    const std::string spec = specs.any();
    TopologyData data = generate(spec).data();
    if (data.nodes.size() > 13) continue;
    if (++checked % 2 == 0)
      for (Link& link : data.links) link.rate_gbps = random.chance(0.2) ? 100 : 400;
    const Topology topology(data);
    const Bisection bisection = measure_bisection(topology);
    ASSERT_TRUE(bisection.exact()) << spec;
    ASSERT_EQ(bisection.gbps, bisection_by_brute_force(topology)) << spec;
  }
}

TEST(Metrics, BoundsEncloseTheBisectionWhereNotAllCutsAreTried) {
  for (const char* spec : {"torus:dims=3x3x2", "hammingmesh:board=3x3,grid=2x1", "torus:dims=17"}) {
    TopologyData data = generate(spec).data();
    std::erase_if(data.links, [](const Link& link) { return link.b >= 18; });
    data.nodes.resize(std::min<std::size_t>(data.nodes.size(), 18));
    const Topology topology(data);
    const Bisection bisection = measure_bisection(topology);
    const double truth = bisection_by_brute_force(topology);
    EXPECT_LE(bisection.lower_bound_gbps, truth) << spec;
    EXPECT_GE(bisection.gbps, truth) << spec;
  }
}

TEST(Metrics, BisectionAndOversubscriptionFollowTheFormulas) {
  struct Case {
    const char* spec;
    double link_count;
    double oversubscription;
  };
  // A tree's cut is N / 2 / taper links, and an even torus's is 2 N / (its longest side).
  for (const Case& known : std::vector<Case>{
           {"fat-tree:k=8", 64, 1},
           {"fat-tree:k=8,taper=2,planes=2", 64, 2},
           {"fat-tree:endpoints=100,radix=8", 50, 1},
           {"fat-tree:endpoints=192,radix=16,taper=3", 32, 3},
           {"fat-tree:endpoints=80,radix=16,taper=5:3", 24, 5.0 / 3},
           {"spine-leaf:leaves=8,spines=2,nics_per_leaf=8", 8, 4},
           {"spine-leaf:leaves=8,spines=2,nics_per_leaf=8,rails=4,scale_up_gbps=900", 8, 4},
           {"spine-leaf:leaves=4,spines=8,nics_per_leaf=8,uplink_gbps=800", 16, 0.5},
           {"torus:dims=4x8x4", 32, 12},
           {"torus:dims=6x6,wrap=false", 6, 10},
           {"sg2262-clos:chips=64,rate_gbps=400", 256, 1}}) {
    const FabricMetrics metrics = measure_fabric(generate(known.spec));
    EXPECT_EQ(metrics.bisection.gbps, 400 * known.link_count) << known.spec;
    EXPECT_TRUE(metrics.bisection.exact()) << known.spec;
    EXPECT_DOUBLE_EQ(metrics.oversubscription.value_or(0), known.oversubscription) << known.spec;
  }
}

TEST(Metrics, LinksThatShareAPortCountItOnce) {
  TopologyData data = generate("spine-leaf:leaves=1,spines=0,nics_per_leaf=4,planes=3").data();
  for (Link& link : data.links) link.a_port = "0";
  const FabricMetrics metrics = measure_fabric(Topology(data));
  EXPECT_EQ(metrics.injection_gbps, 400);
  EXPECT_EQ(metrics.bisection.gbps, 2 * 400);
  EXPECT_FALSE(metrics.bisection.exact() || metrics.oversubscription_exact);
}

TEST(Metrics, ALargerSwitchCountsAsItsClosNetwork) {
  // Each of 4 rails has 128 ports: 4 leaves and 2 spines of radix 64, with 128 cables between.
  const Hardware hardware = count_hardware(generate("sg2262-clos:chips=64"));
  EXPECT_EQ(hardware.physical_switch_count, 4U * 6);
  EXPECT_EQ(hardware.cable_count, 512U + 4 * 128);
  EXPECT_EQ(count_hardware(generate("sg2262-clos:chips=64,radix=128")).physical_switch_count, 4U);
}

TEST(Reach, ASearchThatWouldTakeTooLongGivesALowerBound) {
  // A line of 600 that is numbered from its middle: the first 256 sources reach 300 + 127 links.
  TopologyData data;
  for (NodeId id = 0; id < 600; ++id) {
    data.nodes.push_back({.name = std::to_string(id), .forwards = true});
    if (id > 0) data.links.push_back({.a = id < 2 ? 0 : id - 2, .b = id});
  }
  const Topology line(std::move(data));
  EXPECT_EQ(measure_reach(line).diameter, 599U);
  EXPECT_TRUE(measure_reach(line).exact);
  EXPECT_EQ(measure_reach(line, 1000).diameter, 427U);
  EXPECT_FALSE(measure_reach(line, 1000).exact);
}

}  // namespace
}  // namespace fabricscope
