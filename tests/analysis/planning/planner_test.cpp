#include "analysis/planning/planner.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/coverage/coverage.h"
#include "tests/analysis/planning/brute_force.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

using brute_force::span_of;
using brute_force::span_of_all_probes;

Fabric leaves_and_spines(int leaves, int spines, int nics_per_leaf) {
  return load_fabric({"spine-leaf:leaves=" + std::to_string(leaves) + ",spines=" +
                      std::to_string(spines) + ",nics_per_leaf=" + std::to_string(nics_per_leaf)});
}

std::uint32_t most_sends(const Plan& plan) {
  std::map<NodeId, std::uint32_t> sends;
  std::uint32_t most = 0;
  for (const PlannedProbe& probe : plan.probes) most = std::max(most, ++sends[probe.src]);
  return most;
}

void expect_routable(const Fabric& fabric, const PlannedProbe& probe) {
  const Topology& topology = *fabric.topology;
  ASSERT_TRUE(is_routable(fabric, probe.path));
  ASSERT_TRUE(is_routable(fabric, probe.reply_path));
  EXPECT_EQ(topology.tail(probe.path.front()), probe.src);
  EXPECT_EQ(topology.head(probe.path.back()), probe.dst);
  EXPECT_EQ(topology.tail(probe.reply_path.front()), probe.dst);
  EXPECT_EQ(topology.head(probe.reply_path.back()), probe.src);
  EXPECT_EQ(topology.plane(probe.path.front()), topology.plane(probe.reply_path.front()));
}

/// The plan has the rank and crosses the directions of all routable probes, with none to spare.
PlanResult expect_minimal(const Fabric& fabric, const Outage& outage = {}, std::uint64_t seed = 1) {
  const brute_force::Span all = span_of_all_probes(fabric, outage);
  PlanResult result = make_plan(fabric, {.outage = outage, .seed = seed});
  const brute_force::Span planned = span_of(*fabric.topology, result.plan.probes);
  EXPECT_EQ(result.reachable_rank, all.rank());
  EXPECT_EQ(planned.rank(), all.rank());
  EXPECT_EQ(result.plan.probes.size(), all.rank() + result.direction_probe_count);
  EXPECT_EQ(planned.arcs(), all.arcs());
  const Fabric routed{fabric.topology, outage.down_links.empty()
                                           ? fabric.paths
                                           : fabric.paths->without(outage.down_links)};
  for (const PlannedProbe& probe : result.plan.probes) {
    expect_routable(routed, probe);
    for (const NodeId absent : outage.absent_endpoints)
      EXPECT_TRUE(probe.src != absent && probe.dst != absent);
  }
  return result;
}

void expect_minimal_sprayed(const Fabric& fabric, const Outage& outage = {},
                            std::uint64_t seed = 1) {
  const brute_force::Span all = brute_force::span_of_all_sprayed_probes(fabric, outage);
  const PlanResult result = make_plan(fabric, {.outage = outage, .seed = seed});
  const brute_force::Span planned =
      brute_force::sprayed_span_of(fabric, result.plan.probes, outage);
  EXPECT_EQ(result.reachable_rank, all.rank());
  EXPECT_EQ(planned.rank(), all.rank());
  EXPECT_EQ(result.plan.probes.size(), all.rank() + result.direction_probe_count);
  EXPECT_EQ(planned.arcs(), all.arcs());
  if (!outage.down_links.empty()) return;
  const Coverage coverage = measure_coverage(fabric, result.plan.probes);
  std::uint32_t determined_count = 0;
  for (LinkId link = 0; link < coverage.link_count; ++link)
    determined_count += all.determines(link) ? 1 : 0;
  EXPECT_EQ(coverage.rank, all.rank());
  EXPECT_EQ(coverage.identifiable_count, determined_count);
}

TEST(Planner, SprayedUplinksOfALeafAreOneUnknown) {
  // Each NIC link is one, and so are each leaf's uplinks. With two leaves those two never part.
  const std::vector<std::array<int, 4>> cases{{4, 2, 4, 20}, {6, 3, 3, 24}, {2, 4, 4, 9}};
  for (const auto& [leaves, spines, nics, rank] : cases) {
    const Fabric fabric = load_fabric({fmt::format(
        "spine-leaf:leaves={},spines={},nics_per_leaf={},routing=spray", leaves, spines, nics)});
    const Coverage coverage = measure_coverage(fabric, make_plan(fabric).plan.probes);
    EXPECT_EQ(coverage.probe_count, rank);
    EXPECT_EQ(coverage.identifiable_count, leaves * nics);
    EXPECT_EQ(coverage.ambiguous_groups.size(), leaves == 2 ? 1 : leaves);
    expect_minimal_sprayed(fabric);
  }
}

TEST(Planner, ChoosesProbesWithOnePathOnATorusAndABoard) {
  for (const char* spec : {"torus:dims=4x4x4,routing=spray", "hammingmesh:board=4x4,grid=1x1"}) {
    const Fabric fabric = load_fabric({spec});
    for (const PlannedProbe& probe : make_plan(fabric).plan.probes) {
      const bool has_one_path = routable_paths(fabric, probe.src, probe.dst, 2).size() == 1;
      EXPECT_EQ(probe.footprint == Footprint::pinned, has_one_path) << spec;
      EXPECT_TRUE(has_one_path) << spec;
    }
  }
}

TEST(Planner, HasTheKnownRanksOfSmallLeafSpines) {
  // Two leaves never separate a spine's two links; a lone NIC never separates from its uplinks.
  const std::vector<std::array<int, 5>> cases{{4, 2, 4, 24, 24}, {3, 2, 2, 12, 12},
                                              {4, 4, 2, 24, 24}, {2, 2, 4, 12, 10},
                                              {2, 4, 8, 24, 20}, {4, 4, 1, 20, 16}};
  for (const auto& [leaves, spines, nics, links, rank] : cases) {
    const Fabric fabric = leaves_and_spines(leaves, spines, nics);
    EXPECT_EQ(fabric.topology->link_count(), links);
    EXPECT_EQ(expect_minimal(fabric).plan.probes.size(), rank);
    EXPECT_EQ(max_rank(fabric), rank);
  }
}

TEST(Planner, MatchesBruteForceOnEveryFamily) {
  for (const char* spec : {
           "spine-leaf:leaves=3,spines=2,nics_per_leaf=3,parallel_links=2",
           "spine-leaf:leaves=2,spines=2,nics_per_leaf=2,planes=2",
           "spine-leaf:leaves=3,spines=2,nics_per_leaf=2,nics_per_server=2,scale_up_gbps=900",
           "fat-tree:k=4",
           "fat-tree:endpoints=9,radix=4",
           "hammingmesh:board=2x2,grid=2x2",
           "hammingmesh:board=1x1,grid=2x3",
           "hammingmesh:board=2x2,grid=2x1",
           "hammingmesh:board=2x1,grid=3x1,radix=4",
           "torus:dims=2x2x2",
           "torus:dims=3x4",
           "torus:dims=3x3,wrap=false,routing=spray",
           "sg2262-clos:chips=2",
           "sg2262-clos:chips=4,mapping=dmap",
           "sg2262-cube:links_per_dim=2x1x1",
           "sg2262-all2all-clos:clusters=2,chips_per_cluster=4",
           "sg2262-all2all-clos:clusters=3,chips_per_cluster=3,l1=ring",
           "sg2262-clos-clos:clusters=2,chips_per_cluster=2",
           "sg2262-lowcost-all2all-clos:clusters=2,chips_per_cluster=4",
           "sg2262-lowcost-all2all-clos:clusters=3,chips_per_cluster=4",
           "sg2262-lowcost-clos-clos:clusters=2,chips_per_cluster=3,l1_links=2",
       }) {
    SCOPED_TRACE(spec);
    const Fabric sprayed = load_fabric({std::string(spec) + ",probe_routing=sprayed"});
    expect_minimal_sprayed(sprayed);
    expect_minimal_sprayed(sprayed, {.down_links = {1, sprayed.topology->link_count() - 1}});
    const Fabric fabric = load_fabric({std::string(spec) + ",probe_routing=pinned"});
    const PlanResult result = expect_minimal(fabric);
    EXPECT_EQ(result.direction_probe_count, 0);
    EXPECT_EQ(max_rank(fabric), result.reachable_rank);
    expect_minimal(fabric, {.down_links = {1, fabric.topology->link_count() - 1}});
  }
}

TEST(Planner, MatchesBruteForceOnRandomGraphsRoutesAndOutages) {
  std::uint32_t deficient_count = 0;
  std::uint32_t direction_probe_count = 0;
  for (std::uint64_t seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Fabric fabric = brute_force::random_fabric(random);
    if (seed % 2 == 1) fabric = brute_force::with_arbitrary_routes(fabric, random);
    Outage outage;
    for (LinkId link = 0; seed % 3 == 0 && link < fabric.topology->link_count(); ++link)
      if (random.chance(0.1)) outage.down_links.push_back(link);
    if (seed % 5 == 0) outage.absent_endpoints.push_back(fabric.topology->endpoints().back());
    const PlanResult result = expect_minimal(fabric, outage, seed);
    deficient_count += result.reachable_rank < fabric.topology->link_count() ? 1 : 0;
    direction_probe_count += result.direction_probe_count;
  }
  EXPECT_GT(deficient_count, 100);
  EXPECT_GT(direction_probe_count, 0);
}

TEST(Planner, MatchesBruteForceWhenSprayedOnRandomGraphsRoutesAndOutages) {
  for (std::uint64_t seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Fabric fabric = brute_force::random_fabric(random, true);
    if (seed % 2 == 1) fabric = brute_force::with_arbitrary_routes(fabric, random);
    Outage outage;
    for (LinkId link = 0; seed % 3 == 0 && link < fabric.topology->link_count(); ++link)
      if (random.chance(0.1)) outage.down_links.push_back(link);
    if (seed % 5 == 0) outage.absent_endpoints.push_back(fabric.topology->endpoints().back());
    expect_minimal_sprayed(fabric, outage, seed);
  }
}

TEST(Planner, SpreadsWellConditionedProbesOver4096Nics) {
  const Fabric fabric = leaves_and_spines(128, 32, 32);
  const Coverage coverage = measure_coverage(fabric, make_plan(fabric).plan.probes);
  EXPECT_EQ(coverage.probe_count, 8192);
  EXPECT_EQ(coverage.identifiable_count, 8192);
  EXPECT_TRUE(coverage.uncovered_directions.empty());
  EXPECT_EQ(coverage.max_sends_per_endpoint, 2);
  // The worst link lies in a cycle of 5 above another: variance (5/4 + 5/4) / 2^2.
  EXPECT_NEAR(coverage.noise_gain.value_or(0), std::sqrt(2.5) / 2, 1e-9);
}

TEST(Planner, MakesNoEndpointAHotSpot) {
  for (const Fabric& fabric : {leaves_and_spines(40, 8, 1), leaves_and_spines(40, 8, 2),
                               load_fabric({"fat-tree:endpoints=121,radix=8"})}) {
    const Coverage coverage = measure_coverage(fabric, make_plan(fabric).plan.probes);
    const std::uint64_t fair_share = (coverage.probe_count - 1) / coverage.loads.size() + 1;
    EXPECT_LE(coverage.max_sends_per_endpoint, fair_share + 3);
    for (const EndpointLoad& load : coverage.loads) EXPECT_LE(load.answer_count, 3 * fair_share);
  }
}

TEST(Planner, RedundancyKeepsTheRankAfterAnyLosses) {
  for (const char* spec : {"spine-leaf:leaves=3,spines=1,nics_per_leaf=2", "torus:dims=3",
                           "spine-leaf:leaves=2,spines=2,nics_per_leaf=3"}) {
    const Fabric fabric = load_fabric({spec});
    const std::uint32_t rank = span_of_all_probes(fabric).rank();
    const std::vector<PlannedProbe> probes = make_plan(fabric, {.redundancy = 3}).plan.probes;
    ASSERT_EQ(probes.size(), 3 * rank);
    for (std::size_t second = 0; second < probes.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        std::vector<PlannedProbe> left = probes;
        std::erase_if(left,
                      [&](const auto& probe) { return probe.id == first || probe.id == second; });
        ASSERT_EQ(span_of(*fabric.topology, left).rank(), rank) << spec;
      }
    }
    const auto next_id = static_cast<ProbeId>(probes.size());
    EXPECT_EQ(complete_plan(fabric, probes, next_id, {.redundancy = 3}).plan.probes.size(),
              next_id);
  }
}

TEST(Planner, UsesAllTheRoomThatACapLeaves) {
  const Fabric fabric = leaves_and_spines(4, 8, 4);
  for (const std::uint32_t cap : {1, 2, 3}) {
    const PlanResult result = make_plan(fabric, {.max_sends_per_endpoint = cap});
    EXPECT_EQ(most_sends(result.plan), cap);
    EXPECT_EQ(span_of(*fabric.topology, result.plan.probes).rank(), 16 * cap);
    EXPECT_EQ(result.reachable_rank, 48);
    // Two probes cross three uplinks, and the fourth leaf's needs a third: 24 see every link.
    if (cap > 1) {
      EXPECT_EQ(span_of(*fabric.topology, result.plan.probes).arcs().size(), 96);
    }
    EXPECT_EQ(result.is_capped, cap < 3);
  }
}

TEST(Planner, KeepsWithinACapOnAnyGraph) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const Fabric fabric = brute_force::random_fabric(random);
    const PlanResult result = make_plan(fabric, {.max_sends_per_endpoint = 1});
    EXPECT_LE(most_sends(result.plan), 1);
    for (const PlannedProbe& probe : result.plan.probes) expect_routable(fabric, probe);
    EXPECT_EQ(result.is_capped,
              span_of(*fabric.topology, result.plan.probes).rank() < result.reachable_rank)
        << seed;
  }
}

TEST(Planner, ReplansOnlyWhatAnOutageTouches) {
  const Fabric fabric = load_fabric({"fat-tree:k=6"});
  const Topology& topology = *fabric.topology;
  const std::vector<PlannedProbe> before = make_plan(fabric).plan.probes;
  for (const Outage& outage : {Outage{.absent_endpoints = {topology.endpoint_named("nic7")}},
                               Outage{.down_links = {topology.link_count() - 1}}}) {
    const std::vector<PlannedProbe> after =
        complete_plan(fabric, before, 1000, {.outage = outage}).plan.probes;
    // Either outage takes one link out of reach.
    EXPECT_EQ(after.size(), topology.link_count() - 1);
    EXPECT_EQ(span_of(topology, after).rank(), after.size());
    std::size_t new_count = 0;
    for (const PlannedProbe& probe : after) {
      if (probe.id >= 1000)
        ++new_count;
      else
        EXPECT_EQ(probe.path, before[probe.id].path);
    }
    EXPECT_LE(new_count, 6);
  }
}

}  // namespace
}  // namespace fabricscope
