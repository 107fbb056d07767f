#include "topologies/generators/generate.h"

#include <gmock/gmock.h>

#include <set>

#include "model/graph/ports.h"
#include "model/io/topology_file.h"
#include "tests/support/files.h"
#include "tests/topologies/random_fabric.h"
#include "topologies/generators/switch_tree.h"

namespace fabricscope {
namespace {

using testing::HasSubstr;

TEST(Generate, FamilyRegeneratesTheFabricAndNoPortIsUsedTwice) {
  RandomSpecs specs(1);
  for (int trial = 0; trial < 200; ++trial) {
    const std::string spec = specs.any();
    SCOPED_TRACE(spec);
    const Topology topology = generate(spec);
    ASSERT_EQ(topology_json(generate(spec_text(topology.data().family))), topology_json(topology));
    for (LinkId link = 0; link < topology.link_count(); ++link) {
      ASSERT_FALSE(topology.link(link).role.empty());
      ASSERT_TRUE(links_sharing_ports(topology, link).empty());
    }
  }
}

TEST(Generate, SwitchTreesKeepToTheRadixAndNeverThinOut) {
  for (std::uint32_t radix = 4; radix <= 9; ++radix) {
    for (std::uint32_t port_count = 1; port_count <= 150; ++port_count) {
      const auto tree = generators::SwitchTree::non_blocking(port_count, radix);
      std::vector<std::uint32_t> down(tree.tiers().front().switch_count());
      for (std::uint32_t port = 0; port < port_count; ++port) ++down.at(tree.leaf_of(port));
      for (std::size_t tier = 0; tier < tree.tiers().size(); ++tier) {
        const std::uint32_t up = tree.tiers()[tier].up_count;
        for (const std::uint32_t count : down)
          ASSERT_TRUE(count > 0 && count + up <= radix && (up == 0 || up >= count))
              << port_count << " ports, radix " << radix << ", tier " << tier;
        if (up == 0) break;
        down.assign(tree.tiers()[tier + 1].switch_count(), 0);
        tree.for_each_link(tier, [&](std::uint32_t, std::uint32_t above) { ++down.at(above); });
      }
    }
  }
}

TEST(Generate, RailsPutEachNicOfAServerOnItsOwnLeaf) {
  const Topology topology = generate("spine-leaf:leaves=8,spines=2,nics_per_leaf=3,rails=4");
  std::map<std::string, std::set<std::string>> leaves_of_server;
  for (const NodeId nic : topology.endpoints()) {
    const std::string& leaf = topology.node(topology.head(topology.arcs_from(nic)[0])).name;
    EXPECT_EQ(leaf, "leaf" + std::to_string(nic / 3));
    EXPECT_EQ(topology.node(nic).device, std::to_string(nic / 3 % 4));
    leaves_of_server[topology.node(nic).server].insert(leaf);
  }
  EXPECT_EQ(leaves_of_server.size(), 6U);
  EXPECT_THAT(leaves_of_server["server2"],
              testing::ElementsAre("leaf0", "leaf1", "leaf2", "leaf3"));
  EXPECT_THAT(leaves_of_server["server3"],
              testing::ElementsAre("leaf4", "leaf5", "leaf6", "leaf7"));
}

TEST(Generate, AFatTreeWithRailsPutsNicIOfEveryServerOnRailI) {
  // 4 NICs a leaf. Four full groups of 4 leaves, and a fifth with two servers: three tiers.
  const Topology topology = generate("fat-tree:endpoints=72,radix=8,rails=4");
  std::map<std::string, std::set<int>> leaves_of_server;
  for (const NodeId nic : topology.endpoints()) {
    const int leaf =
        std::stoi(topology.node(topology.head(topology.arcs_from(nic)[0])).name.substr(4));
    EXPECT_EQ(topology.node(nic).device, std::to_string(leaf % 4));
    leaves_of_server[topology.node(nic).server].insert(leaf);
  }
  ASSERT_EQ(leaves_of_server.size(), 18U);
  for (int server = 0; server < 18; ++server) {
    const int first = server / 4 * 4;
    EXPECT_THAT(leaves_of_server["server" + std::to_string(server)],
                testing::ElementsAre(first, first + 1, first + 2, first + 3));
  }
  EXPECT_TRUE(topology.find_node("core0") && !topology.find_node("leaf20"));
}

TEST(Generate, ReadsCommonKeysAsPeopleTypeThem) {
  const Topology topology = generate(
      " Spine-Leaf: leaves = 2, Spines=1, nics_per_leaf=1, rate_gbps=200, uplink_gbps=8e2, "
      "mtu_bytes=1KiB, frame_overhead_bytes=0, mac_latency_ns=1, serdes_latency_ns=2, "
      "wire_latency_ns=3.5, switch_latency_ns=0, routing=SPRAY, radix=32,");
  EXPECT_EQ(topology.link(topology.link_named("nic0--leaf0")).rate_gbps, 200);
  EXPECT_EQ(topology.link(topology.link_named("spine0--leaf1")).rate_gbps, 800);
  EXPECT_EQ(topology.physics().wire_bytes(1025), 1025U);
  EXPECT_EQ(topology.physics().frame_count(1025), 2U);
  EXPECT_EQ(to_ns(topology.physics().link_latency()), 6.5);
  EXPECT_EQ(to_ns(topology.physics().switch_latency), 0);
  EXPECT_TRUE(topology.data().routing.spray);
  EXPECT_EQ(topology.data().radix, 32U);
}

TEST(Generate, RefusesBadSpecsWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"tours:dims=4", "did you mean 'torus'"},
      {"torus", "'dims' is required, as in torus:dims=4x4x4"},
      {"torus:dim=4", "did you mean 'dims'"},
      {"torus:dims=4,4,4", "'4' is not of the form key=value"},
      {"torus:dims=4,dims=5", "given twice"},
      {"torus:dims=2x2x2x2", "1 to 3 whole numbers"},
      {"torus:dims=4x0", "not '4x0'"},
      {"torus:dims=4,wrap=maybe", "true or false"},
      {"torus:dims=4,rate_gbps=0", "rate_gbps must be a number"},
      {"torus:dims=4,wire_latency_ns=nan", "wire_latency_ns must be a number"},
      {"torus:dims=4,mtu_bytes=0", "mtu_bytes must be from 1"},
      {"torus:dims=4,routing=sprey", "did you mean 'spray'"},
      {"torus:dims=1000000x1000000x1000000", "1000000000000000000 nodes, and the limit is"},
      {"fat-tree:k=5", "k must be even"},
      {"fat-tree:k=1024", "nodes, and the limit is"},
      {"fat-tree:k=4,endpoints=16", "either k or endpoints"},
      {"fat-tree:k=4,taper=1:2", "a ratio from 1"},
      {"fat-tree:k=4,taper=9", "no uplink"},
      {"fat-tree:k=4,scale_up_gbps=900", "set nics_per_server"},
      {"fat-tree:endpoints=100,rails=8", "100 endpoints do not divide among 8 rails"},
      {"fat-tree:k=6,rails=27", "the 18 leaves of this k do not divide among 27"},
      {"fat-tree:k=4,switches=real", "switches cannot be 'real'"},
      {"torus:dims=4,switches=physical", "unknown key 'switches'"},
      {"torus:dims=4,scale_up_gbps=900", "set nics_per_server"},
      {"hammingmesh:board=1x1,grid=2x2,nics_per_server=8", "the whole fabric has 4 NICs"},
      {"spine-leaf:leaves=1,spines=0,nics_per_leaf=200000,radix=4,switches=physical",
       "physical switches make"},
      {"spine-leaf:leaves=-1,spines=1,nics_per_leaf=1", "leaves must be a whole number"},
      {"spine-leaf:leaves=65536,spines=65536,nics_per_leaf=1", "links, and the limit is"},
      {"spine-leaf:leaves=3,spines=1,nics_per_leaf=2,rails=2", "3 leaves do not divide among 2"},
      {"spine-leaf:leaves=2,spines=0,nics_per_leaf=2,uplink_gbps=1", "no uplinks"},
      {"hammingmesh:board=2x2,grid=5x5,radix=4", "needs 10 switch ports"},
      {"hammingmesh:board=65536x1,grid=65536x1", "beyond the limit"},
      {"sg2262-all2all-clos:clusters=2,chips_per_cluster=32", "needs 31 ports, and a chip has 8"},
      {"sg2262-all2all-clos:clusters=2,chips_per_cluster=9", "8 ports + 1 for L2 = 9"},
      {"sg2262-all2all-clos:clusters=2,chips_per_cluster=4,l1_links=4", "among 3 neighbours"},
      {"sg2262-all2all-clos:clusters=2,chips_per_cluster=2,l1_links=5",
       "the 4 ports that a lookup"},
      {"sg2262-all2all-clos:clusters=2,chips_per_cluster=9,l1=cube", "= 8 chips, not 9"},
      {"sg2262-all2all-clos:clusters=2,chips_per_cluster=8,l1=mesh,l1_dims=3x3", "holds 9 chips"},
      {"sg2262-all2all-clos:clusters=170,chips_per_cluster=6", "8 L2 + 3 L1 + 0 die = 11 bits"},
      {"sg2262-clos-clos:clusters=2,chips_per_cluster=33", "33 chips a cluster"},
      {"sg2262-clos-clos:clusters=33,chips_per_cluster=32", "33 clusters x 32 = 1056 chips"},
      {"sg2262-clos-clos:clusters=2,chips_per_cluster=4,l1_links=8", "8 ports + 1 for L2 = 9"},
      {"sg2262-clos-clos:clusters=2,chips_per_cluster=4,mapping=dmap", "single-layer clos only"},
      {"sg2262-lowcost-clos-clos:clusters=2,chips_per_cluster=4,l2_chips=5", "from 1 to 4"},
      {"sg2262-clos:chips=1025", "more than the 1024"},
      {"sg2262-clos:chips=513,mapping=dmap", "10 L1 + 1 die = 11 bits"},
      {"sg2262-clos:chips=8,itlv=5", "no itlv granularity of '5'"},
      {"sg2262-clos:chips=8,itlv=frame,routing=ecmp", "routing=ecmp means itlv=flow"},
      {"sg2262-clos:chips=8,serdes_gbps=56,rate_gbps=448", "4 lanes x 56 Gb/s make 224"},
      {"sg2262-cube:chips=16", "= 8 chips, not 16"},
      {"sg2262-cube:links_per_dim=4x4x2", "4 + 4 + 2 links a chip needs 10 ports"},
  };
  for (const auto& bad : cases)
    EXPECT_THAT(input_error_of([&] { generate(bad.first); }), HasSubstr(bad.second)) << bad.first;
}

}  // namespace
}  // namespace fabricscope
