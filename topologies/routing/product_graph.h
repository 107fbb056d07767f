#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope::routing {

/// The connected graph that every line along one dimension repeats. Its vertices are the values
/// of that coordinate: endpoints first, then switches.
struct Factor {
  enum class Shape { line, ring, other };
  struct Edge {
    std::uint32_t to = 0;
    /// Of all parallel links in one plane, on the line that has least.
    double rate_gbps = 0;
  };

  std::uint32_t endpoint_count = 0;
  std::vector<std::vector<Edge>> edges;
  /// A line or a ring has no switches, and joins consecutive positions.
  Shape shape = Shape::other;

  /// Hops from every position.
  std::vector<std::uint32_t> distances_to(std::uint32_t target) const;
  /// Between endpoints.
  std::uint32_t diameter() const;
};

inline constexpr std::uint32_t no_distance = UINT32_MAX;

/// Hops from every vertex. `order` receives the vertices that have a way, the nearest first.
std::vector<std::uint32_t> hops_to(const std::vector<std::vector<Factor::Edge>>& edges,
                                   std::uint32_t target, std::vector<std::uint32_t>& order);

/// A fabric whose planes are each the Cartesian product of a few small graphs, as a torus is of
/// rings and a HammingMesh is of a row and a column. A distance is the sum of those in the factors.
struct ProductGraph {
  std::vector<Factor> factors;
  std::uint32_t plane_count = 0;
  /// Scale-up networks are no part of the product, and lie in the planes after its own.
  bool has_scale_up = false;
};

/// A switch inside a server, which has no place in a grid.
bool is_scale_up_switch(const Topology& topology, NodeId id);

/// Nothing unless the coordinates and every link bear the product out.
std::optional<ProductGraph> find_product(const Topology& topology);

/// The lowest dimension in which two nodes' coordinates differ, or their count if none does.
std::size_t first_differing_axis(const Node& one, const Node& other);

}  // namespace fabricscope::routing
