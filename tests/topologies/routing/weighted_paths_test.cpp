#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/files.h"
#include "tests/topologies/random_fabric.h"
#include "topologies/generators/generate.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {
namespace {

/// The share of a node's slots towards an endpoint that lead over a link.
double slot_share(const Fabric& fabric, const char* node, const char* dst, const char* link) {
  const Topology& topology = *fabric.topology;
  const NodeId at = topology.node_named(node);
  std::vector<ArcId> slots;
  fabric.paths->next_arcs(at, topology.node_named(dst), 0, slots);
  return static_cast<double>(
             std::ranges::count(slots, topology.arc_from(at, topology.link_named(link)))) /
         static_cast<double>(slots.size());
}

Fabric dealt_without(const Fabric& fabric, const char* link) {
  return Fabric{fabric.topology,
                fabric.paths->without(std::vector{fabric.topology->link_named(link)})}
      .dealt();
}

TEST(WeightedPaths, GiveASpineWhatItCanStillDeliver) {
  const Fabric fabric = dealt_without(
      make_fabric(generate(
          "spine-leaf:leaves=3,spines=2,parallel_links=2,nics_per_leaf=1,routing=weighted")),
      "leaf0--spine0#0");
  // Of the three links into leaf0, spine0 has one, and leaf1 has two links to spine0.
  EXPECT_DOUBLE_EQ(slot_share(fabric, "leaf1", "nic0", "leaf1--spine0#0"), 1.0 / 3 / 2);
  EXPECT_DOUBLE_EQ(slot_share(fabric, "leaf1", "nic2", "leaf1--spine0#0"), 1.0 / 4);
  EXPECT_DOUBLE_EQ(slot_share(fabric, "leaf0", "nic1", "leaf0--spine0#1"), 1.0 / 3);
}

TEST(WeightedPaths, ReachBackOverThreeTiers) {
  const Fabric healthy = make_fabric(generate("fat-tree:k=4,routing=weighted"));
  const Topology& topology = *healthy.topology;
  const Path path = routable_paths(healthy, 0, 15, 1).at(0);
  const Fabric fabric = dealt_without(healthy, topology.link(link_of(path[3])).name.c_str());
  // Three cores still reach the last pod, and one of them lies beyond this uplink.
  EXPECT_DOUBLE_EQ(slot_share(fabric, topology.node(topology.tail(path[1])).name.c_str(), "nic15",
                              topology.link(link_of(path[1])).name.c_str()),
                   1.0 / 3);
}

TEST(WeightedPaths, OverloadNoLinkByMoreThanTheTablesRounding) {
  const Fabric healthy =
      make_fabric(generate("spine-leaf:leaves=2,spines=4,nics_per_leaf=1,routing=weighted"));
  const Topology& topology = *healthy.topology;
  const ArcId slow = backward_arc(topology.link_named("leaf1--spine0"));
  for (int percent = 1; percent < 100; ++percent) {
    const double left = percent / 100.0;
    const Fabric fabric = healthy.dealt({{slow, left}});
    EXPECT_LE(slot_share(fabric, "leaf0", "nic1", "leaf0--spine0"), 1.02 * left / (3 + left));
    EXPECT_LE(slot_share(fabric, "leaf0", "nic1", "leaf0--spine1"), 1.02 / (3 + left));
  }
}

TEST(WeightedPaths, KeepToTheRoutesAndLeaveNoPairWithoutOne) {
  RandomSpecs specs(21);
  for (int trial = 0; trial < 60; ++trial) {
    const std::string spec = spec_with(trial % 3 == 0   ? specs.clos()
                                       : trial % 3 == 1 ? specs.grid()
                                                        : specs.misfit() + ",switches=physical",
                                       "routing", "weighted");
    SCOPED_TRACE(spec);
    const Fabric healthy = make_fabric(generate(spec));
    const Topology& topology = *healthy.topology;
    const Fabric routed{healthy.topology, healthy.paths->without(specs.failures(topology))};
    const Fabric dealt = routed.dealt();
    std::vector<ArcId> ways;
    std::vector<ArcId> slots;
    for (const NodeId dst : topology.endpoints()) {
      for (Place at = 0; at < routed.place_count(); ++at) {
        routed.paths->next_arcs(at, dst, 0, ways);
        dealt.paths->next_arcs(at, dst, 0, slots);
        ASSERT_EQ(slots.empty(), ways.empty());
        ASSERT_THAT(slots, testing::Each(testing::AnyOfArray(ways)));
      }
    }
  }
}

TEST(WeightedPaths, NeedAKnownBalanceAndSpraying) {
  TopologyData data = generate("fat-tree:k=4,routing=adaptive").data();
  const auto error = [&] { return input_error_of([&] { make_fabric(Topology(data)); }); };
  data.routing.spray = false;
  EXPECT_THAT(error(), testing::HasSubstr("set spray to true"));
  data.routing.settings["balance"] = "weigted";
  EXPECT_THAT(error(), testing::HasSubstr("did you mean 'weighted'"));
}

}  // namespace
}  // namespace fabricscope
