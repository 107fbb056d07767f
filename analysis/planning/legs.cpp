#include "analysis/planning/legs.h"

#include <algorithm>
#include <limits>

namespace fabricscope::planning {

Legs::Legs(const ProbeSpace& space, const Draft& draft, std::uint64_t seed)
    : space_(space),
      draft_(draft),
      random_(seed),
      layers_(space.topology().node_count(), no_layer),
      descents_(layers_.size()),
      breadths_(layers_.size()) {
  const Topology& topology = space.topology();
  std::vector<NodeId> reached(space.probers().begin(), space.probers().end());
  for (const NodeId node : reached) {
    layers_[node] = 0;
    breadths_[node] = 1;
  }
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const NodeId node = reached[next];
    for (const ArcId arc : topology.arcs_from(node)) {
      if (!space.is_usable(link_of(arc))) continue;
      const NodeId above = topology.head(arc);
      if (layers_[above] == no_layer) {
        layers_[above] = layers_[node] + 1;
        reached.push_back(above);
      }
      if (layers_[above] != layers_[node] + 1) continue;
      descents_[above].push_back(opposite(arc));
      breadths_[above] += breadths_[node];
    }
  }
}

Path Legs::ending_with(ArcId arc, std::optional<NodeId> shunned) {
  Path path{opposite(arc)};
  return descend(path, shunned, false) ? mirrored(path) : Path{};
}

Path Legs::across(ArcId arc, std::uint32_t attempt) {
  Path path{opposite(arc)};
  // Routes may depend on the ends, so the least used ones are not always good enough.
  const bool at_random = attempt >= 8;
  if (!descend(path, {}, at_random)) return {};
  path = mirrored(path);
  const NodeId src = space_.topology().tail(path.front());
  bool is_complete = false;
  if (attempt == 0)
    is_complete = descend(path, src, at_random);
  else if (attempt % 2 == 1 && follow_a_probe(path))
    is_complete = true;
  else
    is_complete = step_aside(path) && descend(path, src, at_random);
  return is_complete && space_.topology().head(path.back()) != src ? path : Path{};
}

bool Legs::descend(Path& path, std::optional<NodeId> shunned, bool at_random) {
  const Topology& topology = space_.topology();
  const PlaneId plane = topology.plane(path.front());
  for (NodeId at = topology.head(path.back()); !space_.is_prober(at);
       at = topology.head(path.back())) {
    const std::vector<ArcId>& arcs = descents_[at];
    if (arcs.empty()) return false;
    std::optional<ArcId> best;
    double least_use = std::numeric_limits<double>::infinity();
    std::size_t index = random_.below(arcs.size());
    for (std::size_t seen = 0; seen < arcs.size() && least_use > 0; ++seen) {
      if (++index == arcs.size()) index = 0;
      const ArcId arc = arcs[index];
      if (topology.plane(arc) != plane || arc == opposite(path.back())) continue;
      const NodeId below = topology.head(arc);
      const auto probe_count = static_cast<double>(at_random ? 0 : draft_.probes_at(below).size());
      const double use =
          below == shunned ? std::numeric_limits<double>::max() : probe_count / breadths_[below];
      if (use >= least_use) continue;
      least_use = use;
      best = arc;
    }
    if (!best) return false;
    path.push_back(*best);
  }
  return true;
}

/// Ending like a probe of the plan makes the two rows differ in few links.
bool Legs::follow_a_probe(Path& path) {
  const Topology& topology = space_.topology();
  const NodeId at = topology.head(path.back());
  const auto indices = draft_.probes_at(at);
  if (indices.empty()) return false;
  const PlannedProbe& probe = draft_.probes()[indices[random_.below(indices.size())]];
  const Path& way = random_.chance(0.5) ? probe.path : probe.reply_path;
  const auto rest =
      std::find_if(way.begin(), way.end(), [&](ArcId arc) { return topology.tail(arc) == at; });
  if (rest == way.end() || topology.plane(*rest) != topology.plane(path.back()) ||
      space_.stand_in(*rest) == opposite(path.back()))
    return false;
  for (auto arc = rest; arc != way.end(); ++arc) path.push_back(space_.stand_in(*arc));
  return true;
}

/// Takes any arc onward. Where a prober cannot forward, the path ends.
bool Legs::step_aside(Path& path) {
  const Topology& topology = space_.topology();
  const NodeId at = topology.head(path.back());
  if (!topology.forwards(at)) return true;
  const auto arcs = topology.arcs_from(at);
  const std::size_t start = random_.below(arcs.size());
  for (std::size_t seen = 0; seen < arcs.size(); ++seen) {
    const ArcId arc = arcs[(start + seen) % arcs.size()];
    if (!space_.is_usable(link_of(arc)) || topology.plane(arc) != topology.plane(path.back()) ||
        topology.head(arc) == topology.tail(path.back()))
      continue;
    path.push_back(arc);
    return true;
  }
  return space_.is_prober(at);
}

}  // namespace fabricscope::planning
