#pragma once

#include <span>
#include <utility>
#include <vector>

#include "analysis/discovery/keys.h"
#include "model/graph/topology.h"

namespace fabricscope::discovery {

/// All the links of one colour to one neighbour.
struct Wire {
  NodeId to = 0;
  std::uint32_t colour = 0;
  std::uint32_t count = 1;
};

/// For each node of one graph, its node in another, or none.
using NodeMap = std::vector<NodeId>;

/// A topology's structure without its names. Only equal colours may be matched.
struct WiringGraph {
  /// `link_colours` has one entry for each link. Nodes are coloured by their kind.
  WiringGraph(const Topology& topology, std::span<const std::uint32_t> link_colours);

  std::uint32_t size() const { return static_cast<std::uint32_t>(wires.size()); }
  /// Hashes of each node's surroundings up to a distance: equal for nodes that look alike.
  std::vector<std::uint64_t> fingerprints(int distance) const;
  /// For each node, the first node with the same colour and the same wires.
  std::vector<NodeId> twins() const;

  std::vector<std::uint64_t> colours;
  /// By node, sorted by neighbour and colour.
  std::vector<std::vector<Wire>> wires;
};

/// Link colours for two topologies. Planes tell links apart only where both have equally many.
std::pair<std::vector<std::uint32_t>, std::vector<std::uint32_t>> plane_colours(
    const Topology& found, const Topology& expected);

/// For each link, the place of its plane among the planes in use.
std::vector<std::uint32_t> plane_ranks(const Topology& topology);

}  // namespace fabricscope::discovery
