#include "topologies/routing/partitions.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::routing {
namespace {

constexpr std::string_view partition_key = "b_partition";

/// The switch's attribute that holds a partition's coordinates, which make routing a grid quick.
std::string place_key(std::string_view partition) {
  return fmt::format("coordinates_of_{}", partition);
}

const std::string* partition_of(const Link& link) {
  const auto found = link.attributes.find(partition_key);
  return found == link.attributes.end() ? nullptr : &found->second;
}

Node partition_node(const Node& whole, const std::string& name) {
  Node node{.name = name, .kind = NodeKind::switch_node, .layer = whole.layer, .domain = name};
  if (const auto place = whole.attributes.find(place_key(name)); place != whole.attributes.end()) {
    for (const std::string_view word : split_words(place->second)) {
      const auto coordinate = parse_integer(word);
      if (!coordinate || *coordinate < 0 || *coordinate > 1 << 30)
        throw InputError(fmt::format("node {}: {} must be whole numbers from 0, as in '32 3'",
                                     quote(whole.name), quote(place->first)));
      node.coordinates.push_back(static_cast<int>(*coordinate));
    }
  }
  return node;
}

/// Each partition is a place.
class PartitionedPaths final : public PathSpace {
 public:
  PartitionedPaths(Fabric split, std::uint32_t node_count)
      : split_(std::move(split)), node_count_(node_count) {
    const Topology& graph = *split_.topology;
    std::vector<Place> places(graph.arc_count());
    for (ArcId arc = 0; arc < graph.arc_count(); ++arc) places[arc] = graph.head(arc);
    set_places(std::move(places), graph.node_count() - node_count);
  }

  void next_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const override {
    split_.paths->next_arcs(at, dst, plane, arcs);
  }

  std::shared_ptr<const PathSpace> without(std::span<const LinkId> failed) const override {
    return std::make_shared<PartitionedPaths>(
        Fabric{split_.topology, split_.paths->without(failed)}, node_count_);
  }

  std::shared_ptr<const PathSpace> weighted(const ArcShares& shares) const override {
    auto slots = split_.paths->weighted(shares);
    if (!slots) return nullptr;
    return std::make_shared<PartitionedPaths>(Fabric{split_.topology, std::move(slots)},
                                              node_count_);
  }

  std::string reason_for(ArcId arc, Place at, NodeId dst, PlaneId plane) const override {
    return split_.paths->reason_for(arc, at, dst, plane);
  }

 private:
  Fabric split_;
  std::uint32_t node_count_;
};

}  // namespace

void put_in_partition(TopologyData& data, LinkId link, const Node& part) {
  data.links[link].attributes.emplace(partition_key, part.name);
  std::vector<std::string> words;
  words.reserve(part.coordinates.size());
  for (const int coordinate : part.coordinates) words.push_back(std::to_string(coordinate));
  data.nodes[data.links[link].b].attributes.emplace(place_key(part.name), join(words, " "));
}

bool is_partitioned(const Topology& topology, NodeId id) {
  return std::ranges::any_of(topology.arcs_from(id), [&](ArcId arc) {
    const Link& link = topology.link(link_of(arc));
    return link.b == id && partition_of(link) != nullptr;
  });
}

std::optional<Topology> split_partitions(const Topology& topology) {
  const auto is_in_one = [](const Link& link) { return partition_of(link) != nullptr; };
  if (std::ranges::none_of(topology.data().links, is_in_one)) return std::nullopt;
  TopologyData data = topology.data();
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    if (!is_partitioned(topology, id)) continue;
    std::map<std::string_view, NodeId> parts;
    for (const ArcId arc : topology.arcs_from(id)) {
      const Link& link = topology.link(link_of(arc));
      const std::string* name = link.b == id ? partition_of(link) : nullptr;
      if (name == nullptr || topology.is_endpoint(id))
        throw InputError(
            fmt::format("link {}: a node with partitions must be a switch, and the end b of all "
                        "its links, each with the attribute {}",
                        quote(link.name), partition_key));
      const auto [part, is_new] =
          parts.try_emplace(*name, parts.empty() ? id : static_cast<NodeId>(data.nodes.size()));
      if (part->second == data.nodes.size()) data.nodes.emplace_back();
      if (is_new) data.nodes[part->second] = partition_node(topology.node(id), *name);
      data.links[link_of(arc)].b = part->second;
      data.links[link_of(arc)].attributes.erase(std::string(partition_key));
    }
  }
  return Topology(std::move(data));
}

std::shared_ptr<const PathSpace> partitioned_paths(const Topology& topology, const Fabric& split) {
  return std::make_shared<PartitionedPaths>(split, topology.node_count());
}

}  // namespace fabricscope::routing
