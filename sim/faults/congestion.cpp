#include "sim/faults/congestion.h"

#include <algorithm>
#include <set>

#include "model/basics/random.h"

namespace fabricscope {
namespace {

/// Destinations are sought among this many of the nearest endpoints.
constexpr std::size_t max_examined_count = 1024;
constexpr std::size_t tries_per_flow = 16;

/// Lays flows across one arc, each over the links that the earlier ones use least.
class FlowLayer {
 public:
  FlowLayer(const Fabric& fabric, ArcId arc, std::uint64_t seed)
      : topology_(*fabric.topology), routes_(*fabric.paths), arc_(arc), random_(mix(seed, arc)) {}

  std::vector<Path> lay(std::uint32_t flow_count) {
    const std::vector<NodeId> targets =
        destinations(std::max<std::size_t>(flow_count, tries_per_flow));
    std::vector<Path> paths;
    for (std::size_t flow = 0; flow < flow_count && !targets.empty(); ++flow) {
      Path best;
      for (std::size_t attempt = 0; attempt < std::min(tries_per_flow, targets.size()); ++attempt) {
        Path path = path_to(targets[(flow + attempt) % targets.size()]);
        if (!path.empty() && (best.empty() || crowding(path) < crowding(best)))
          best = std::move(path);
      }
      if (best.empty()) continue;
      for (const ArcId arc : best) use_counts_[arc] += arc != arc_ || arc == best.front() ? 1 : 0;
      paths.push_back(std::move(best));
    }
    return paths;
  }

 private:
  bool leads_to(ArcId arc, NodeId dst) {
    routes_.next_arcs(topology_.tail(arc), dst, topology_.plane(arc_), slots_);
    return std::ranges::find(slots_, arc) != slots_.end();
  }

  /// The nearest endpoints whose routes cross the arc.
  std::vector<NodeId> destinations(std::size_t count) {
    std::vector<NodeId> found;
    std::set<NodeId> seen{topology_.tail(arc_), topology_.head(arc_)};
    std::size_t examined_count = 0;
    for (std::vector<NodeId> ring{topology_.head(arc_)}; !ring.empty();) {
      random_.shuffle(ring);
      std::vector<NodeId> next_ring;
      for (const NodeId node : ring) {
        if (topology_.is_endpoint(node)) {
          if (leads_to(arc_, node)) found.push_back(node);
          if (found.size() == count || ++examined_count == max_examined_count) return found;
        }
        if (!topology_.forwards(node)) continue;
        for (const ArcId arc : topology_.arcs_from(node))
          if (topology_.plane(arc) == topology_.plane(arc_) &&
              seen.insert(topology_.head(arc)).second)
            next_ring.push_back(topology_.head(arc));
      }
      ring = std::move(next_ring);
    }
    return found;
  }

  ArcId least_used(std::vector<ArcId> arcs) {
    random_.shuffle(arcs);
    return std::ranges::min(arcs, {}, [&](ArcId arc) { return use_counts_[arc]; });
  }

  /// Walks back from the arc to a source, and on to `dst`. Empty at a dead end.
  Path path_to(NodeId dst) {
    Path path{arc_};
    for (NodeId at = topology_.tail(arc_); path.size() == 1 || !topology_.is_endpoint(at);) {
      // The arc stands for its tail's own flows among the ways in.
      std::vector<ArcId> ways_in;
      if (topology_.is_endpoint(at)) ways_in.push_back(arc_);
      for (const ArcId out : topology_.arcs_from(at))
        if (topology_.plane(out) == topology_.plane(arc_) && leads_to(opposite(out), dst))
          ways_in.push_back(opposite(out));
      if (ways_in.empty()) return {};
      const ArcId way = least_used(std::move(ways_in));
      if (way == arc_) break;
      path.insert(path.begin(), way);
      at = topology_.tail(way);
    }
    while (topology_.head(path.back()) != dst) {
      routes_.next_arcs(routes_.place_after(topology_, path.back()), dst, topology_.plane(arc_),
                        slots_);
      path.push_back(least_used(slots_));
    }
    return path;
  }

  std::pair<std::uint32_t, std::size_t> crowding(const Path& path) {
    std::uint32_t count = 0;
    for (const ArcId arc : path) count += arc != arc_ || arc == path.front() ? use_counts_[arc] : 0;
    return {count, path.size()};
  }

  const Topology& topology_;
  const PathSpace& routes_;
  ArcId arc_;
  Random random_;
  /// For the arc itself, the flows that start on it.
  std::map<ArcId, std::uint32_t> use_counts_;
  std::vector<ArcId> slots_;
};

/// Whether, with the arc's rate split evenly, every link before it has room to spare and every
/// link after it has enough. Some flow must also come from elsewhere.
bool is_the_bottleneck(const Topology& topology, ArcId bottleneck, const std::vector<Path>& paths) {
  const auto rate_gbps = [&](ArcId arc) { return topology.link(link_of(arc)).rate_gbps; };
  std::map<ArcId, double> flow_counts;
  for (const Path& path : paths)
    for (const ArcId arc : path) ++flow_counts[arc];
  const auto utilisation = [&](ArcId arc) {
    return flow_counts[arc] / flow_counts[bottleneck] * rate_gbps(bottleneck) / rate_gbps(arc);
  };
  bool has_transit = false;
  for (const Path& path : paths) {
    const auto place = std::ranges::find(path, bottleneck);
    has_transit = has_transit || place != path.begin();
    if (std::any_of(path.begin(), place, [&](ArcId arc) { return utilisation(arc) > 0.95; }) ||
        std::any_of(place, path.end(), [&](ArcId arc) { return utilisation(arc) > 1.001; }))
      return false;
  }
  return has_transit;
}

}  // namespace

std::vector<Path> cross_paths(const Fabric& fabric, ArcId arc, std::uint32_t flow_count,
                              std::uint64_t seed) {
  const Topology& topology = *fabric.topology;
  std::vector<Path> paths;
  if (topology.forwards(topology.tail(arc))) paths = FlowLayer(fabric, arc, seed).lay(flow_count);
  if (!is_the_bottleneck(topology, arc, paths)) paths.assign(flow_count, {arc});
  return paths;
}

bool can_probes_see(const Fabric& fabric, const Fault& fault, std::uint64_t seed) {
  const std::uint32_t flow_count = fault.link_effect().cross_flow_count;
  return flow_count == 0 || std::ranges::any_of(arcs_of(fault, *fabric.topology), [&](ArcId arc) {
           return std::ranges::any_of(cross_paths(fabric, arc, flow_count, seed),
                                      [&](const Path& path) { return path.front() != arc; });
         });
}

}  // namespace fabricscope
