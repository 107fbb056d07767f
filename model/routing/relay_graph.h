#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// The part of a fabric that relays packets: a vertex for each forwarding node in each of its
/// planes. The vertices of one connected part are numbered in a row, so that a search costs the
/// size of its part, however many planes and parts there are.
class RelayGraph {
 public:
  using Vertex = std::uint32_t;
  static constexpr Vertex no_vertex = UINT32_MAX;
  static constexpr std::uint16_t unreached = UINT16_MAX;

  /// Links to the nearest origin, for each vertex of the origins' part.
  struct Distances {
    Vertex first = 0;
    std::vector<std::uint16_t> hops;

    std::uint16_t at(Vertex vertex) const {
      return vertex - first < hops.size() ? hops[vertex - first] : unreached;
    }
  };

  RelayGraph(const Topology& topology, const std::vector<bool>& failed_links);

  std::size_t vertex_count() const { return part_of_.size(); }
  /// The vertex that an arc leads to, or no_vertex if its link failed or its head does not forward.
  Vertex head(ArcId arc) const { return heads_[arc]; }
  /// The origins are one vertex, or the neighbours of one endpoint in one plane.
  Distances distances_from(std::span<const Vertex> origins) const;

 private:
  void number_part(const Topology& topology, ArcId start, std::vector<bool>& seen);

  std::vector<Vertex> heads_;
  std::vector<std::uint32_t> part_of_;
  std::vector<Vertex> first_of_part_{0};
  std::vector<std::uint32_t> first_neighbour_;
  std::vector<Vertex> neighbours_;
};

}  // namespace fabricscope
