#include "analysis/planning/parts.h"

#include <algorithm>
#include <utility>

namespace fabricscope::planning {

PartFinder::PartFinder(const ProbeSpace& space)
    : space_(space),
      is_taken_(space.topology().link_count()),
      reached_for_(space.topology().node_count(), space.topology().link_count()) {}

Part PartFinder::take(LinkId link) {
  const Topology& topology = space_.topology();
  Part part{.plane = topology.plane(forward_arc(link))};
  const auto enter = [&](NodeId node) {
    if (std::exchange(reached_for_[node], link) != link) part.nodes.push_back(node);
  };
  enter(topology.tail(forward_arc(link)));
  for (std::size_t next = 0; next < part.nodes.size(); ++next) {
    const NodeId node = part.nodes[next];
    if (space_.is_prober(node)) part.probers.push_back(node);
    for (const ArcId arc : topology.arcs_from(node)) {
      if (!space_.is_usable(link_of(arc)) || topology.plane(arc) != part.plane) continue;
      is_taken_[link_of(arc)] = true;
      part.arcs.push_back(arc);
      enter(topology.head(arc));
    }
  }
  std::sort(part.probers.begin(), part.probers.end());
  return part;
}

}  // namespace fabricscope::planning
