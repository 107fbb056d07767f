#include "analysis/discovery/matching/dimensions.h"

#include <set>

#include "analysis/discovery/keys.h"
#include "model/basics/disjoint_sets.h"

namespace fabricscope::discovery {
namespace {

constexpr std::uint32_t max_dimension_count = 3;

LinkId first_link_between(const Topology& topology, NodeId a, NodeId b) {
  for (const ArcId arc : topology.arcs_from(a))
    if (topology.head(arc) == b) return link_of(arc);
  return none;
}

/// Parallel links, and the opposite sides of any square, run along the same dimension.
DisjointSets parallel_classes(const Topology& topology) {
  DisjointSets classes(topology.link_count());
  for (LinkId id = 0; id < topology.link_count(); ++id) {
    const Link& link = topology.link(id);
    classes.join(id, first_link_between(topology, link.a, link.b));
    for (const ArcId left : topology.arcs_from(link.a)) {
      for (const ArcId right : topology.arcs_from(link.b)) {
        if (topology.head(left) == link.b || topology.head(right) == link.a) continue;
        const LinkId side = first_link_between(topology, topology.head(left), topology.head(right));
        if (side != none) classes.join(id, side);
      }
    }
  }
  return classes;
}

}  // namespace

std::vector<std::uint32_t> dimension_order(const Topology& topology,
                                           std::span<const TracedPath> paths) {
  DisjointSets classes = parallel_classes(topology);
  std::set<std::pair<LinkId, LinkId>> turns;
  for (const TracedPath& path : paths) {
    const auto step = [&](std::size_t i) {
      return classes.find(first_link_between(topology, path.nodes[i], path.nodes[i + 1]));
    };
    for (std::size_t i = 0; i + 2 < path.nodes.size(); ++i) turns.emplace(step(i), step(i + 1));
  }
  // Within a dimension paths go both ways.
  for (const auto& [before, after] : turns)
    if (turns.contains({after, before})) classes.join(before, after);

  std::vector<std::uint32_t> places(topology.link_count());
  for (std::uint32_t round = 0; round < max_dimension_count; ++round)
    for (const auto& [before, after] : turns)
      if (const LinkId x = classes.find(before), y = classes.find(after); x != y)
        places[y] = std::max(places[y], places[x] + 1);
  for (LinkId id = 0; id < topology.link_count(); ++id) places[id] = places[classes.find(id)];
  if (std::ranges::max(places) >= max_dimension_count) std::ranges::fill(places, 0);
  return places;
}

}  // namespace fabricscope::discovery
