#include "topologies/routing/make_fabric.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "model/basics/error.h"
#include "model/io/topology_file.h"
#include "tests/support/files.h"
#include "tests/topologies/random_fabric.h"
#include "topologies/generators/generate.h"
#include "topologies/routing/product_graph.h"

namespace fabricscope {
namespace {

/// The ways on from each place, to one endpoint in one plane.
using Ways = std::vector<std::vector<ArcId>>;

Ways ways_to(const Fabric& fabric, NodeId dst, PlaneId plane) {
  Ways ways(fabric.place_count());
  for (Place at = 0; at < ways.size(); ++at) fabric.paths->next_arcs(at, dst, plane, ways[at]);
  return ways;
}

/// Marks a node once all its ways on lead to marked nodes. A loop or a dead end stays unmarked.
bool all_walks_arrive(const Fabric& fabric, const Ways& ways, NodeId dst, PlaneId plane) {
  const Topology& topology = *fabric.topology;
  std::vector<NodeId> nodes(ways.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc)
    nodes[fabric.place_after(arc)] = topology.head(arc);
  std::vector<char> arrives(ways.size());
  arrives[dst] = 1;
  for (bool grew = true; std::exchange(grew, false);) {
    for (NodeId at = 0; at < ways.size(); ++at) {
      const auto is_sound = [&](ArcId arc) {
        const NodeId head = topology.head(arc);
        return topology.tail(arc) == nodes[at] && topology.plane(arc) == plane &&
               arrives[fabric.place_after(arc)] != 0 && (head == dst || topology.forwards(head));
      };
      if (arrives[at] != 0 || ways[at].empty()) continue;
      if (std::all_of(ways[at].begin(), ways[at].end(), is_sound)) arrives[at] = 1, grew = true;
    }
  }
  for (NodeId at = 0; at < ways.size(); ++at)
    if (ways[at].empty() == (arrives[at] != 0 && at != dst)) return false;
  return true;
}

template <typename Check>
void for_each_target(const Fabric& fabric, const Check& check) {
  for (const NodeId dst : fabric.topology->endpoints())
    for (const PlaneId plane : fabric.topology->planes_of(dst))
      if (!testing::Test::HasFailure()) check(dst, plane, ways_to(fabric, dst, plane));
}

/// Every arc that gets closer; under dimension order, those of the lowest dimension among them.
Ways shortest_ways(const Topology& topology, NodeId dst, PlaneId plane,
                   const std::vector<LinkId>& failed) {
  const auto hops = plain_distances(topology, dst, plane, failed);
  const bool ordered = topology.data().routing.kind == "dimension-order";
  Ways ways(topology.node_count());
  for (NodeId at = 0; at < ways.size(); ++at) {
    std::map<char, std::vector<ArcId>> by_axis;
    for (const ArcId arc : topology.arcs_from(at)) {
      const NodeId head = topology.head(arc);
      if (topology.plane(arc) == plane && hops[at] > 0 && hops[head] == hops[at] - 1 &&
          (head == dst || topology.forwards(head)) &&
          std::count(failed.begin(), failed.end(), link_of(arc)) == 0)
        by_axis[ordered && plane == 0 ? topology.head_port(arc).front() : ' '].push_back(arc);
    }
    if (!by_axis.empty()) ways[at] = by_axis.begin()->second;
  }
  return ways;
}

TEST(Routes, AreLoopFreeWalksAndSurviveAnExport) {
  RandomSpecs specs(2);
  for (int trial = 0; trial < 240; ++trial) {
    const std::string spec = specs.any();
    SCOPED_TRACE(spec);
    const Fabric fabric = make_fabric(generate(spec));
    const Topology& topology = *fabric.topology;
    const Fabric reloaded =
        make_fabric(read_topology(JsonValue::parse({"export", topology_json(topology)})));
    for_each_target(fabric, [&](NodeId dst, PlaneId plane, const Ways& ways) {
      EXPECT_TRUE(all_walks_arrive(fabric, ways, dst, plane));
      EXPECT_TRUE(ways == ways_to(reloaded, dst, plane));
      const auto hops = plain_distances(topology, dst, plane);
      for (const NodeId src : topology.endpoints()) EXPECT_EQ(!ways[src].empty(), hops[src] > 0);
    });
  }
}

TEST(Routes, OfGridsEqualPlainSearchBeforeAndAfterFailures) {
  RandomSpecs specs(3);
  for (int trial = 0; trial < 100; ++trial) {
    const std::string spec = specs.grid();
    SCOPED_TRACE(spec);
    const Fabric fabric = make_fabric(generate(spec));
    EXPECT_TRUE(routing::find_product(*fabric.topology));
    for (const auto& failed : {std::vector<LinkId>(), specs.failures(*fabric.topology)})
      for_each_target({fabric.topology, fabric.paths->without(failed)},
                      [&](NodeId dst, PlaneId plane, const Ways& ways) {
                        EXPECT_TRUE(ways == shortest_ways(*fabric.topology, dst, plane, failed));
                      });
  }
}

TEST(Routes, OfDynamicSetUpAvoidFailuresWithoutLoops) {
  RandomSpecs specs(4);
  for (int trial = 0; trial < 300; ++trial) {
    const std::string spec = specs.sg2262() + ",setup=dynamic";
    SCOPED_TRACE(spec);
    const Fabric fabric = make_fabric(generate(spec));
    const Topology& topology = *fabric.topology;
    const auto failed = specs.failures(topology);
    const Fabric degraded{fabric.topology, fabric.paths->without(failed)};
    const auto check = [&](NodeId dst, PlaneId plane, const Ways& ways) {
      EXPECT_TRUE(all_walks_arrive(degraded, ways, dst, plane));
      for (const auto& arcs : ways)
        for (const ArcId arc : arcs)
          EXPECT_EQ(std::count(failed.begin(), failed.end(), link_of(arc)), 0);
      // L1 alone can always be rebuilt; the CLE has no way back out of a cluster.
      if (topology.data().family.parameters.contains("clusters")) return;
      const auto hops = plain_distances(topology, dst, plane, failed);
      for (const NodeId src : topology.endpoints()) EXPECT_EQ(!ways[src].empty(), hops[src] > 0);
    };
    for_each_target(degraded, check);
  }
}

/// Makes one of the edits that a hand or another tool might.
void edit_at_random(TopologyData& data, Random& random) {
  const auto any_node = [&] { return static_cast<NodeId>(random.below(data.nodes.size())); };
  Node& node = data.nodes[any_node()];
  const auto link = data.links.begin() + static_cast<int>(random.below(data.links.size()));
  const auto small = static_cast<int>(random.below(10)) - 1;
  switch (random.below(9)) {
    case 0:
      data.links.erase(link);
      break;
    case 1:
      link->b = any_node();
      break;
    case 2:
      link->a_port = std::to_string(small);
      break;
    case 3:
      link->role = link->role == "l2" ? "l1" : "l2";
      break;
    case 4:
      link->plane = static_cast<PlaneId>(small);
      break;
    case 5:
      node.coordinates.assign(random.below(4), small);
      break;
    case 6:
      std::swap(node.coordinates, data.nodes[any_node()].coordinates);
      break;
    case 7:
      node.forwards = false;
      break;
    default:
      node.attributes["cle.table." + data.nodes[any_node()].name] = std::to_string(small);
  }
}

TEST(Routes, OfAnEditedFileAreSoundOrRefused) {
  RandomSpecs specs(5);
  Random random(5);
  int refused_count = 0;
  constexpr int trial_count = 600;
  for (int trial = 0; trial < trial_count; ++trial) {
    const std::string spec = trial % 3 == 0 ? specs.grid() : specs.sg2262();
    SCOPED_TRACE(spec + ", trial " + std::to_string(trial));
    TopologyData data = generate(spec).data();
    if (data.links.empty()) continue;
    if (trial % 3 == 1) data.routing.settings["setup"] = "dynamic";
    edit_at_random(data, random);
    try {
      const Fabric fabric = make_fabric(Topology(data));
      for_each_target(fabric, [&](NodeId dst, PlaneId plane, const Ways& ways) {
        EXPECT_TRUE(all_walks_arrive(fabric, ways, dst, plane));
        EXPECT_TRUE(data.routing.kind != "shortest-path" ||
                    ways == shortest_ways(*fabric.topology, dst, plane, {}));
      });
    } catch (const InputError&) {
      ++refused_count;
    }
  }
  EXPECT_GT(refused_count, trial_count / 10);
  EXPECT_LT(refused_count, trial_count * 9 / 10);
}

TEST(Routes, RefuseRoutingThatTheDataCannotSupport) {
  const auto error_with = [](const Routing& given) {
    TopologyData data = generate("fat-tree:k=2").data();
    data.routing = given;
    return input_error_of([&] { make_fabric(Topology(data)); });
  };
  using testing::HasSubstr;
  EXPECT_THAT(error_with({"shortest"}), HasSubstr("did you mean 'shortest-path'"));
  EXPECT_THAT(error_with({"shortest-path", false, {{"x", "1"}}}), HasSubstr("takes no settings"));
  EXPECT_THAT(error_with({"dimension-order"}), HasSubstr("node 'nic0' has 0 coordinates"));
  EXPECT_THAT(error_with({"cle"}), HasSubstr("[cluster, index]"));
}

}  // namespace
}  // namespace fabricscope
