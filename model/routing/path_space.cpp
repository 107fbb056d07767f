#include "model/routing/path_space.h"

#include <algorithm>

namespace fabricscope {

std::vector<Path> routable_paths(const Fabric& fabric, NodeId src, NodeId dst, std::size_t limit) {
  std::vector<Path> paths;
  for (const PlaneId plane : fabric.topology->planes_of(src)) {
    // The untried ways on from a node, the lowest arc last.
    const auto ways_from = [&](Place at) {
      std::vector<ArcId> arcs;
      fabric.paths->next_arcs(at, dst, plane, arcs);
      std::sort(arcs.rbegin(), arcs.rend());
      arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
      return arcs;
    };
    std::vector<std::vector<ArcId>> untried{ways_from(src)};
    Path path;
    while (!untried.empty() && paths.size() < limit) {
      if (untried.back().empty()) {
        untried.pop_back();
        continue;
      }
      path.resize(untried.size());
      path.back() = untried.back().back();
      untried.back().pop_back();
      const Place at = fabric.place_after(path.back());
      if (at == dst)
        paths.push_back(path);
      else
        untried.push_back(ways_from(at));
    }
  }
  return paths;
}

bool is_routable(const Fabric& fabric, const Path& path) {
  if (path.empty()) return false;
  const Topology& topology = *fabric.topology;
  Place at = topology.tail(path.front());
  const NodeId dst = topology.head(path.back());
  if (!topology.is_endpoint(at) || !topology.is_endpoint(dst)) return false;
  std::vector<ArcId> arcs;
  for (const ArcId arc : path) {
    fabric.paths->next_arcs(at, dst, topology.plane(path.front()), arcs);
    if (std::find(arcs.begin(), arcs.end(), arc) == arcs.end()) return false;
    at = fabric.place_after(arc);
  }
  return true;
}

}  // namespace fabricscope
