#include "model/routing/relay_graph.h"

#include <numeric>

#include "model/basics/error.h"

namespace fabricscope {

RelayGraph::RelayGraph(const Topology& topology, const std::vector<bool>& failed_links)
    : heads_(topology.arc_count(), no_vertex) {
  std::vector<bool> seen(topology.arc_count());
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc)
    if (!seen[arc]) number_part(topology, arc, seen);
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc)
    if (failed_links[link_of(arc)]) heads_[arc] = no_vertex;

  const auto joins_vertices = [&](ArcId arc) {
    return heads_[arc] != no_vertex && heads_[opposite(arc)] != no_vertex;
  };
  first_neighbour_.assign(vertex_count() + 1, 0);
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc)
    if (joins_vertices(arc)) ++first_neighbour_[heads_[arc] + 1];
  std::partial_sum(first_neighbour_.begin(), first_neighbour_.end(), first_neighbour_.begin());
  neighbours_.resize(first_neighbour_.back());
  std::vector<std::uint32_t> next = first_neighbour_;
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc)
    if (joins_vertices(arc)) neighbours_[next[heads_[arc]]++] = heads_[opposite(arc)];
}

// A part extends through endpoints that do not forward too, so that it holds all their neighbours.
void RelayGraph::number_part(const Topology& topology, ArcId start, std::vector<bool>& seen) {
  const PlaneId plane = topology.plane(start);
  const auto part = static_cast<std::uint32_t>(first_of_part_.size() - 1);
  std::vector<ArcId> entries{start};
  while (!entries.empty()) {
    const ArcId entry = entries.back();
    entries.pop_back();
    if (seen[entry]) continue;
    const NodeId node = topology.head(entry);
    const Vertex vertex = topology.forwards(node) ? static_cast<Vertex>(vertex_count()) : no_vertex;
    if (vertex != no_vertex) part_of_.push_back(part);
    for (const ArcId arc : topology.arcs_from(node)) {
      if (topology.plane(arc) != plane) continue;
      seen[opposite(arc)] = true;
      heads_[opposite(arc)] = vertex;
      if (!seen[arc]) entries.push_back(arc);
    }
  }
  first_of_part_.push_back(static_cast<Vertex>(vertex_count()));
}

RelayGraph::Distances RelayGraph::distances_from(std::span<const Vertex> origins) const {
  if (origins.empty()) return {};
  const std::uint32_t part = part_of_[origins.front()];
  const Vertex first = first_of_part_[part];
  std::vector<std::uint16_t> hops(first_of_part_[part + 1] - first, unreached);
  std::vector<Vertex> queue(origins.begin(), origins.end());
  for (const Vertex origin : origins) hops[origin - first] = 0;
  for (std::size_t done = 0; done < queue.size() && queue.size() < hops.size(); ++done) {
    const Vertex vertex = queue[done];
    const auto further = static_cast<std::uint16_t>(hops[vertex - first] + 1);
    if (further == unreached)
      throw InputError("the fabric has paths beyond the limit of 65,534 links");
    for (auto i = first_neighbour_[vertex]; i < first_neighbour_[vertex + 1]; ++i) {
      std::uint16_t& known = hops[neighbours_[i] - first];
      if (known != unreached) continue;
      known = further;
      queue.push_back(neighbours_[i]);
    }
  }
  return {first, std::move(hops)};
}

}  // namespace fabricscope
