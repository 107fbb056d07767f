#include "model/graph/topology.h"

#include <gmock/gmock.h>

#include <set>

#include "model/basics/random.h"
#include "model/graph/ports.h"
#include "model/io/topology_file.h"
#include "model/routing/router.h"
#include "model/routing/shortest_paths.h"
#include "tests/support/files.h"

namespace fabricscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Two planes, parallel links, and endpoints of which some forward.
std::shared_ptr<const Topology> random_multigraph(Random& random) {
  TopologyData data;
  const auto node_count = static_cast<NodeId>(3 + random.below(6));
  for (NodeId id = 0; id < node_count; ++id)
    data.nodes.push_back(
        {.name = "n" + std::to_string(id),
         .kind = id < 2 || random.chance(0.5) ? NodeKind::endpoint : NodeKind::switch_node,
         .forwards = random.chance(0.3)});
  for (auto count = random.below(16); count > 0; --count) {
    const auto a = static_cast<NodeId>(random.below(node_count));
    const auto b = static_cast<NodeId>((a + 1 + random.below(node_count - 1)) % node_count);
    data.links.push_back({.a = a, .b = b, .plane = random.chance(0.25) ? 1U : 0U});
  }
  return std::make_shared<Topology>(std::move(data));
}

/// Extends every walk by every arc until some reach the destination.
std::set<Path> shortest_walks(const Topology& topology, NodeId src, NodeId dst, LinkId failed) {
  std::set<Path> found;
  for (const PlaneId plane : {0, 1}) {
    std::vector<Path> walks{{}};
    const std::size_t known = found.size();
    while (!walks.empty() && found.size() == known) {
      std::vector<Path> longer;
      for (const Path& walk : walks) {
        for (const ArcId arc :
             topology.arcs_from(walk.empty() ? src : topology.head(walk.back()))) {
          const NodeId next = topology.head(arc);
          const bool returns = std::any_of(walk.begin(), walk.end(),
                                           [&](ArcId step) { return topology.tail(step) == next; });
          if (topology.plane(arc) != plane || link_of(arc) == failed || returns) continue;
          Path path = walk;
          path.push_back(arc);
          if (next == dst) found.insert(path);
          if (next != dst && topology.forwards(next)) longer.push_back(path);
        }
      }
      walks = longer;
    }
  }
  return found;
}

Topology small_topology() {
  return Topology(
      {.nodes = {{.name = "a"}, {.name = "b--c"}, {.name = "s", .kind = NodeKind::switch_node}},
       .links = {{.a = 0, .b = 2, .a_port = "1,2"},
                 {.a = 2, .b = 0, .b_port = "2,3"},
                 {.a = 1, .b = 2}}});
}

TEST(ShortestPaths, MatchBruteForceOnRandomGraphsWithAFailedLink) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto topology = random_multigraph(random);
    const auto failed = static_cast<LinkId>(random.below(20));
    const std::vector<LinkId> failures(failed < topology->link_count() ? 1 : 0, failed);
    const Fabric fabric{topology, shortest_paths(topology)->without(failures)};
    for (const NodeId src : topology->endpoints()) {
      for (const NodeId dst : topology->endpoints()) {
        if (src == dst) continue;
        const auto paths = routable_paths(fabric, src, dst, SIZE_MAX);
        const std::set<Path> expected = shortest_walks(*topology, src, dst, failed);
        ASSERT_EQ(std::set<Path>(paths.begin(), paths.end()), expected) << "trial " << trial;
        const Path taken = Router(fabric, trial).route({src, dst, 0, 50000});
        EXPECT_EQ(is_routable(fabric, taken), expected.contains(taken));
      }
    }
  }
}

TEST(ShortestPaths, MatchBruteForceWhereWideSwitchesHaveTooManyChoicesToKeep) {
  constexpr NodeId switch_count = 40;
  Random random(2);
  TopologyData data;
  for (NodeId id = 0; id < 2 * switch_count; ++id) {
    const bool is_switch = id < switch_count;
    data.nodes.push_back({.name = "n" + std::to_string(id),
                          .kind = is_switch ? NodeKind::switch_node : NodeKind::endpoint});
    if (!is_switch) data.links.push_back({.a = id, .b = id - switch_count});
    for (NodeId other = 0; is_switch && other < id; ++other)
      if (random.chance(0.45)) data.links.push_back({.a = other, .b = id});
  }
  const auto topology = std::make_shared<Topology>(std::move(data));
  const Fabric fabric{topology, shortest_paths(topology)->without(std::vector<LinkId>{3})};
  for (const NodeId src : topology->endpoints()) {
    for (const NodeId dst : topology->endpoints()) {
      if (src >= dst) continue;
      const std::set<Path> expected = shortest_walks(*topology, src, dst, 3);
      for (const char* time : {"first", "second"}) {
        const auto paths = routable_paths(fabric, src, dst, SIZE_MAX);
        ASSERT_EQ(std::set<Path>(paths.begin(), paths.end()), expected) << time;
      }
    }
  }
}

TEST(Router, SwitchesHashIndependently) {
  // Two stages of two parallel links: one hash for both would reach only two of the four paths.
  const auto topology = std::make_shared<Topology>(TopologyData{
      .nodes = {{.name = "a"}, {.name = "s", .kind = NodeKind::switch_node}, {.name = "b"}},
      .links = {{.a = 0, .b = 1}, {.a = 0, .b = 1}, {.a = 1, .b = 2}, {.a = 1, .b = 2}}});
  const Router router({topology, shortest_paths(topology)}, 7);
  std::map<Path, int> counts;
  for (SourcePort port = 0; port < 4000; ++port) ++counts[router.route({0, 2, 0, port})];
  ASSERT_EQ(counts.size(), 4);
  // Four standard deviations of a binomial with 4,000 trials at 1/4 are 110.
  for (const auto& [path, count] : counts) EXPECT_NEAR(count, 1000, 110);
}

TEST(Topology, LinksAreNamedByTheirEndsUnlessThatIsAmbiguous) {
  const Topology topology = small_topology();
  EXPECT_EQ(topology.link_named("s--a#1"), 1);
  EXPECT_EQ(topology.link_named("s--b--c"), 2);
  EXPECT_THAT(input_error_of([&] { topology.link_named("a--s"); }), HasSubstr("a--s#0, s--a#1"));
  EXPECT_THAT(input_error_of([&] { topology.link_named("b--c--t"); }),
              HasSubstr("did you mean 'b--c--s'"));
  EXPECT_THAT(input_error_of([&] { topology.endpoint_named("s"); }), HasSubstr("is a switch"));
}

TEST(Topology, LinksThatHoldOnePortShareIt) {
  EXPECT_THAT(links_sharing_ports(small_topology(), 0), ElementsAre(1));
  EXPECT_THAT(links_sharing_ports(small_topology(), 2), ElementsAre());
}

TEST(TopologyFile, KeepsEveryKey) {
  const JsonValue written = JsonValue::parse({"f", R"({
    "format": "fabricscope.topology", "version": 1, "radix": 32,
    "family": {"kind": "torus", "parameters": {"dims": "2"}},
    "routing": {"kind": "dimension-order", "spray": true, "settings": {"x": "y"}},
    "physics": {"mtu_bytes": 1536, "frame_overhead_bytes": 1, "mac_latency_ns": 2.5,
                "serdes_latency_ns": 3, "wire_latency_ns": 4, "switch_latency_ns": 5},
    "nodes": [{"name": "a", "kind": "endpoint", "forwards": true, "server": "s", "device": "d",
               "location": "l", "domain": "m", "addresses": ["::1"], "coordinates": [1, 2],
               "attributes": {"k": "v"}},
              {"name": "b", "kind": "switch", "layer": 2}],
    "links": [{"name": "x", "a": "a", "b": "b", "rate_gbps": 12.5, "latency_ns": 7, "a_port": "1",
               "b_port": "2", "a_address": "::2", "b_address": "::3", "label": "t", "role": "nic",
               "plane": 3, "bundle": "u", "attributes": {"k": "w"}}]})"});
  EXPECT_EQ(JsonValue::parse({"f", topology_json(read_topology(written))}).dump(), written.dump());
}

}  // namespace
}  // namespace fabricscope
