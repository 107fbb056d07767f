#include "topologies/hardware/physical_switches.h"

#include <gmock/gmock.h>

#include <set>

#include "tests/support/files.h"
#include "tests/topologies/random_fabric.h"
#include "topologies/generators/generate.h"
#include "topologies/hardware/hardware.h"
#include "topologies/metrics/metrics.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {
namespace {

using testing::HasSubstr;

TEST(PhysicalSwitches, AreExactlyThoseThatArePricedAndKeepToTheRadix) {
  RandomSpecs specs(9);
  for (int trial = 0; trial < 400; ++trial) {
    const std::string spec = trial >= 300     ? specs.switched_sg2262()
                             : trial % 5 == 0 ? specs.clos()
                                              : specs.misfit();
    SCOPED_TRACE(spec);
    const Topology logical = generate(spec);
    const Topology physical = generate(spec + ",switches=physical");
    std::uint64_t cable_count = 0;
    std::map<NodeId, std::uint32_t> port_counts;
    for (const Link& link : physical.data().links) {
      if (link.role == "board" || link.role == "scale-up") continue;
      ++cable_count;
      for (const NodeId end : {link.a, link.b})
        if (!physical.is_endpoint(end)) ++port_counts[end];
    }
    for (const auto& [id, count] : port_counts) ASSERT_LE(count, physical.data().radix);
    const Hardware priced = count_hardware(logical);
    ASSERT_EQ(port_counts.size(), priced.physical_switch_count);
    ASSERT_EQ(cable_count, priced.cable_count);
    ASSERT_EQ(count_hardware(physical).switches, priced.switches);
    ASSERT_EQ(count_hardware(physical).cables, priced.cables);
    ASSERT_THAT(switch_warnings(physical), testing::IsEmpty());
    ASSERT_EQ(measure_fabric(physical).reach.unreachable_pair_count,
              measure_fabric(logical).reach.unreachable_pair_count);
  }
}

TEST(PhysicalSwitches, LeaveEveryUplinkOfALeafOnTheShortestPaths) {
  // A NIC that shared a physical switch with some of the uplinks would use no others.
  for (const char* sizes :
       {"leaves=2,nics_per_leaf=6,spines=6", "leaves=2,nics_per_leaf=9,spines=2",
        "leaves=5,nics_per_leaf=2,spines=2,parallel_links=3"}) {
    const std::string spec = std::string("spine-leaf:radix=8,") + sizes;
    const Topology logical = generate(spec);
    const Fabric fabric = make_fabric(generate(spec + ",switches=physical"));
    const NodeId last = logical.endpoints().back();
    const std::size_t uplink_count =
        std::ranges::count(logical.data().links, "uplink", &Link::role) /
        std::stoul(logical.data().family.parameters.at("leaves"));
    for (const NodeId src : logical.endpoints()) {
      if (logical.node(src).domain == logical.node(last).domain) continue;
      std::set<LinkId> used;
      for (const Path& path : routable_paths(fabric, src, last, 1'000'000))
        for (const ArcId arc : path)
          if (link_of(arc) < logical.link_count()) used.insert(link_of(arc));
      EXPECT_EQ(used.size(), 2 + 2 * uplink_count) << spec << " from " << src;
    }
  }
}

TEST(PhysicalSwitches, KeepTheRowsInOneSwitchApart) {
  const std::string spec = "hammingmesh:board=2x2,grid=3x2,radix=12";
  const Fabric logical = make_fabric(generate(spec));
  const Fabric physical = make_fabric(generate(spec + ",switches=physical"));
  // Four rows of 6 ports go two to a switch, and six columns of 4 ports three.
  EXPECT_EQ(physical.topology->switch_count(), 2U + 2);
  for (const std::vector<LinkId>& failed : {std::vector<LinkId>(), {0, 7, 20}})
    for (const NodeId src : logical.topology->endpoints())
      for (const NodeId dst : logical.topology->endpoints())
        ASSERT_EQ(
            routable_paths({physical.topology, physical.paths->without(failed)}, src, dst, 1000),
            routable_paths({logical.topology, logical.paths->without(failed)}, src, dst, 1000));
  EXPECT_EQ(measure_fabric(*physical.topology).reach.diameter, 4U);

  TopologyData edited = physical.topology->data();
  edited.links[0].attributes.clear();
  EXPECT_THAT(input_error_of([&] { make_fabric(Topology(edited)); }), HasSubstr("b_partition"));
}

TEST(PhysicalSwitches, JoinEachPlaneOfASwitchThatServesSeveral) {
  for (const char* size : {"12", "40"}) {
    TopologyData data =
        generate(std::string("spine-leaf:leaves=1,spines=0,radix=8,nics_per_leaf=") + size).data();
    for (Link& link : data.links) link.plane = link.a % 2;
    const Topology physical = with_physical_switches(Topology(data));
    for (const PlaneId plane : {0, 1})
      for (const NodeId id : physical.endpoints())
        EXPECT_EQ(plain_distances(physical, plane, plane)[id] >= 0, id % 2 == plane);
  }
}

TEST(PhysicalSwitches, CountThePortOfAcceleratorsThatShareANicOnce) {
  const Topology physical = generate(
      "spine-leaf:leaves=1,spines=0,nics_per_leaf=12,accelerators_per_nic=2,radix=8,"
      "switches=physical");
  // Three leaves of 4 NICs under two spines.
  EXPECT_EQ(physical.switch_count(), 5U);
  EXPECT_EQ(count_hardware(physical).cable_count, 12U + 12);
  EXPECT_EQ(physical.link(physical.link_named("nic7.1--leaf0_leaf1")).b_port, "3");
}

TEST(PhysicalSwitches, AreAskedForWhereASwitchIsTooLarge) {
  const std::string spec = "spine-leaf:leaves=2,spines=0,rails=2,scale_up_gbps=900,nics_per_leaf=";
  EXPECT_THAT(switch_warnings(generate(spec + "64")), testing::IsEmpty());
  EXPECT_THAT(switch_warnings(generate(spec + "64,nics_per_server=128")), testing::IsEmpty());
  EXPECT_THAT(switch_warnings(generate(spec + "128")).at(0),
              testing::AllOf(HasSubstr("leaf0 has 128 ports"), HasSubstr("the 6 switches"),
                             HasSubstr("switches=physical")));
}

}  // namespace
}  // namespace fabricscope
