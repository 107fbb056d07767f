#include <gmock/gmock.h>

#include <algorithm>

#include "model/routing/link_choice.h"
#include "model/routing/router.h"
#include "tests/support/files.h"
#include "tests/topologies/random_fabric.h"
#include "topologies/generators/generate.h"
#include "topologies/routing/make_fabric.h"
#include "topologies/sg2262/cle_paths.h"

namespace fabricscope::sg2262 {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const ClePaths& cle_paths(const Fabric& fabric) {
  return dynamic_cast<const ClePaths&>(*fabric.paths);
}

/// The nodes that one frame visits after its source.
std::string visits(const Fabric& fabric, NodeId src, NodeId dst) {
  std::string names;
  for (const ArcId arc : Router(fabric, 1).route({src, dst}))
    names += (names.empty() ? "" : " ") + fabric.topology->node(fabric.topology->head(arc)).name;
  return names;
}

Fabric after_failure(const Fabric& fabric, const std::string& link) {
  return {fabric.topology, fabric.paths->without(std::vector{fabric.topology->link_named(link)})};
}

TEST(Cle, BroadcastGivesTheStaticTablesWithinTheLimits) {
  RandomSpecs specs(8);
  for (int trial = 0; trial < 200; ++trial) {
    const std::string spec = specs.sg2262();
    SCOPED_TRACE(spec);
    const Fabric fixed = make_fabric(generate(spec));
    const Fabric learnt = make_fabric(generate(spec + ",setup=dynamic"));
    for (const NodeId chip : fixed.topology->endpoints()) {
      const Cle& one = cle_paths(fixed).cle(chip);
      const Cle& other = cle_paths(learnt).cle(chip);
      ASSERT_TRUE(one.table == other.table && one.l1_itlv == other.l1_itlv &&
                  one.l2_itlv == other.l2_itlv && one.l2_sw_cap_port == other.l2_sw_cap_port);
      ASSERT_LE(fixed.topology->arcs_from(chip).size(), 8U);
      ASSERT_LE(one.table.size(), 32U);
      for (const Itlv& entry : one.table) ASSERT_LE(entry.ports.count(), 4U);
    }
  }
}

TEST(Cle, DealsSlotsToThePortsInTurn) {
  for (const std::uint32_t granularity : itlv_granularities) {
    const Fabric fabric =
        make_fabric(generate("sg2262-clos:chips=2,itlv=" + std::to_string(granularity)));
    std::vector<ArcId> arcs;
    fabric.paths->next_arcs(0, 1, 0, arcs);
    ASSERT_EQ(arcs.size(), granularity);
    for (std::uint32_t slot = 0; slot < granularity; ++slot)
      EXPECT_EQ(fabric.topology->head_port(opposite(arcs[slot])), std::to_string(slot % 8));
  }
  // Five L2 ports are no allowed granularity, so 16 slots go 4, 3, 3, 3, 3.
  const Fabric five = make_fabric(generate("sg2262-all2all-clos:clusters=2,chips_per_cluster=4"));
  EXPECT_THAT(cle_paths(five).cle(0).l2_itlv.slots,
              ElementsAre(3, 4, 5, 6, 7, 3, 4, 5, 6, 7, 3, 4, 5, 6, 7, 3));
}

TEST(Cle, DmapGivesEachDieAMacIdAndItsOwnPorts) {
  const Fabric fabric = make_fabric(generate("sg2262-clos:chips=512,mapping=dmap,serdes_gbps=56"));
  const Wiring& wiring = cle_paths(fabric).wiring();
  EXPECT_EQ(wiring.mac_id(wiring.chip(511), 1), 1023U);
  EXPECT_THAT(cle_paths(fabric).cle(0).decide(1023, 1).itlv.slots, ElementsAre(4, 5, 6, 7));
  EXPECT_EQ(routable_paths(fabric, 0, 511, 99).size(), 2U * 4);
  EXPECT_EQ(fabric.topology->link(0).rate_gbps, 4 * 56);
}

TEST(Cle, RoutesThePreferredDimensionAndL2First) {
  const Fabric cube = make_fabric(generate("sg2262-cube"));
  EXPECT_EQ(visits(cube, 0, 7), "chip1 chip3 chip7");
  EXPECT_EQ(visits(cube, 7, 0), "chip6 chip4 chip0");
  EXPECT_EQ(routable_paths(cube, 0, 7, 99).size(), 4U * 2 * 2);

  const Fabric low_cost =
      make_fabric(generate("sg2262-lowcost-all2all-clos:clusters=2,chips_per_cluster=4"));
  EXPECT_EQ(visits(low_cost, 0, 7), "rail0 chip5 chip7");
  EXPECT_EQ(visits(low_cost, 2, 5), "chip0 rail0 chip5");
  EXPECT_EQ(visits(low_cost, 3, 6), "chip1 rail0 chip4 chip6");
  EXPECT_EQ(low_cost.topology->link(low_cost.topology->link_named("chip2--chip0")).role, "relay");
  EXPECT_EQ(low_cost.topology->link(low_cost.topology->link_named("chip2--chip1")).role, "l1");

  const Fabric switched =
      make_fabric(generate("sg2262-lowcost-clos-clos:clusters=2,chips_per_cluster=4"));
  EXPECT_EQ(visits(switched, 3, 7), "l1_switch0 chip1 rail0 chip5 l1_switch1 chip7");
}

TEST(Cle, OnlyDynamicSetUpRoutesAroundAFailure) {
  const std::string spec = "sg2262-lowcost-all2all-clos:clusters=2,chips_per_cluster=4";
  EXPECT_EQ(visits(after_failure(make_fabric(generate(spec)), "chip0--rail0"), 2, 5),
            "chip0 rail0 chip5");
  const Fabric dynamic = make_fabric(generate(spec + ",setup=dynamic"));
  EXPECT_EQ(visits(after_failure(dynamic, "chip0--rail0"), 2, 5), "chip1 rail0 chip5");
  EXPECT_EQ(visits(after_failure(dynamic, "chip0--rail0"), 5, 0), "rail0 chip1 chip0");
  EXPECT_EQ(visits(after_failure(dynamic, "chip2--chip3"), 2, 3), "chip0 chip3");
}

TEST(Cle, BroadcastFilterDropsWhatAMiswiredCableBrings) {
  TopologyData data =
      generate("sg2262-lowcost-all2all-clos:clusters=2,chips_per_cluster=4,setup=dynamic").data();
  data.links.push_back({.a = 3, .b = 7, .a_port = "7", .b_port = "7"});
  const Fabric fabric = make_fabric(Topology(data));
  // chip7 passes on each id of its cluster once; each of chip3's neighbours echoes chip3's id.
  EXPECT_EQ(cle_paths(fabric).view(3).broadcast.foreign_count, 4U);
  EXPECT_EQ(cle_paths(fabric).view(3).broadcast.own_count, 3U);
  EXPECT_EQ(visits(fabric, 3, 7), "chip1 rail0 chip5 chip7");
  data.routing.settings["setup"] = "static";
  EXPECT_THAT(input_error_of([&] { make_fabric(Topology(data)); }),
              HasSubstr("joins two clusters"));
}

TEST(Cle, RoutesReadAStaticConfiguration) {
  TopologyData data = generate("sg2262-lowcost-all2all-clos:clusters=2,chips_per_cluster=4").data();
  data.nodes[2].attributes = {{"cle.l2_sw_cap_port", "chip1"}, {"cle.table.chip3", "0"}};
  const Fabric fabric = make_fabric(Topology(data));
  EXPECT_EQ(visits(fabric, 2, 5), "chip1 rail0 chip5");
  EXPECT_EQ(visits(fabric, 5, 2), "rail0 chip1 chip2");
  EXPECT_EQ(visits(fabric, 2, 3), "chip0 chip3");

  const auto error_with = [&](NodeId chip, const Attributes& attributes) {
    TopologyData edited = data;
    edited.nodes[chip].attributes = attributes;
    return input_error_of([&] { make_fabric(Topology(edited)); });
  };
  EXPECT_THAT(error_with(0, {{"cle.table.chip3", "1"}}), HasSubstr("frames to 'chip3' loop"));
  EXPECT_THAT(error_with(0, {{"cle.table.chip3", "3"}}), HasSubstr("'3' is not an L1 port"));
  EXPECT_THAT(error_with(0, {{"cle.table.chip4", "0"}}), HasSubstr("not another chip of this"));
  EXPECT_THAT(error_with(3, {{"cle.l2_sw_cap_port", "chip2"}}), HasSubstr("has no L2 link"));
  data = generate("sg2262-cube").data();
  EXPECT_THAT(error_with(0, {{"cle.table.chip7", "0,1,2,3,4"}}), HasSubstr("5 ports are more"));
}

TEST(Cle, ASenderNamesEveryPathOverIndependentLinksWhateverTheHash) {
  for (const std::string spec :
       {"sg2262-clos:chips=3", "sg2262-clos:chips=3,mapping=dmap", "sg2262-cube",
        "sg2262-all2all-clos:clusters=2,chips_per_cluster=4",
        "sg2262-lowcost-clos-clos:clusters=2,chips_per_cluster=3,l2_links=3"}) {
    const Fabric fabric =
        make_fabric(generate(spec + (spec == "sg2262-cube" ? ":" : ",") + "aggregation=off"));
    const NodeId last = fabric.topology->endpoints().back();
    for (NodeId src = 0; src < last; ++src) {
      for (const Path& path : routable_paths(fabric, src, last, 5000)) {
        const FlowKey key{src, last, fabric.topology->plane(path[0]),
                          port_that_picks(fabric, path).value()};
        ASSERT_EQ(Router(fabric, 1).route(key), path) << spec;
        ASSERT_EQ(Router(fabric, 2).route(key), path) << spec;
      }
    }
  }
}

TEST(Cle, NoPortNamesAPathThatAHashOrAFailureCanMove) {
  for (const std::string keys : {"itlv=flow", "aggregation=off,setup=dynamic",
                                 "aggregation=off,radix=8,switches=physical"}) {
    const Fabric fabric = make_fabric(generate("sg2262-clos:chips=8," + keys));
    EXPECT_FALSE(port_that_picks(fabric, routable_paths(fabric, 0, 7, 1).at(0))) << keys;
  }
}

TEST(Cle, StandardFormsRelayForChipsWithoutL2OverEveryRail) {
  const Fabric fabric = make_fabric(
      generate("sg2262-all2all-clos:clusters=2,chips_per_cluster=4,l2_chips=1,l2_links=3"));
  EXPECT_EQ(fabric.topology->switch_count(), 3U);
  EXPECT_FALSE(cle_paths(fabric).cle(2).l2_port_exist);
  EXPECT_EQ(routable_paths(fabric, 2, 7, 99).size(), 3U);
  EXPECT_THAT(visits(fabric, 2, 7), testing::MatchesRegex("chip0 rail. chip4 chip7"));
}

TEST(Cle, ARailOfSwitchesRoutesAroundItsOwnFailuresOnly) {
  // Each rail has four leaves of 4 ports, with two links to each of two spines.
  const Fabric fabric = make_fabric(generate("sg2262-clos:chips=8,radix=8,switches=physical"));
  const auto path_count = [](const Fabric& routes) {
    return routable_paths(routes, 0, 7, 999).size();
  };
  EXPECT_EQ(path_count(fabric), 8U * 4 * 2 * 2);
  EXPECT_EQ(path_count(after_failure(fabric, "rail0_leaf0--rail0_spine0#0")),
            (6U * 4 + 2 * 3) * 2 * 2);
  EXPECT_EQ(path_count(after_failure(fabric, "chip0--rail0_leaf0#0")), path_count(fabric));

  // Static tables keep sending to a leaf that is cut off.
  std::vector<LinkId> failed;
  for (const ArcId arc : fabric.topology->arcs_from(fabric.topology->node_named("rail0_leaf0")))
    failed.push_back(link_of(arc));
  EXPECT_EQ(path_count({fabric.topology, fabric.paths->without(failed)}), path_count(fabric));
}

}  // namespace
}  // namespace fabricscope::sg2262
