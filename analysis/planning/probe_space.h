#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/planning/elimination.h"
#include "analysis/planning/planner.h"
#include "analysis/planning/spreader.h"
#include "model/basics/random.h"

namespace fabricscope::planning {

struct RoundTrip {
  Path request;
  Path reply;
};

/// The probes that a fabric can carry during an outage. Each bundle appears as one of its cables,
/// the stand-in, whose id is also the bundle's column in the probe matrix.
class ProbeSpace {
 public:
  explicit ProbeSpace(const Fabric& fabric, const Outage& outage = {});

  const Topology& topology() const { return *topology_; }
  const std::shared_ptr<const Topology>& shared_topology() const { return topology_; }
  /// The endpoints that may send and answer.
  std::span<const NodeId> probers() const { return probers_; }
  bool is_prober(NodeId node) const { return is_prober_[node] != 0; }
  /// False for a link that is down, has a stand-in, or leads to no prober.
  bool is_usable(LinkId link) const { return is_usable_[link] != 0; }
  /// The same direction of the link that stands for this one: itself, outside a bundle.
  ArcId stand_in(ArcId arc) const { return stand_ins_[link_of(arc)] ^ (arc % 2); }
  /// The cables that a stand-in stands for, or 0 outside a bundle.
  std::uint32_t bundle_size(LinkId link) const { return bundle_sizes_[link]; }
  /// Whether each probe packet draws its own path. A probe is then a pair of endpoints in a plane.
  bool sprays() const { return sprays_; }
  /// The footprint that a probe has here: pinned, whatever it says, where each of its ways has one
  /// path, and otherwise sprayed on a fabric that sprays.
  Footprint footprint_of(const Path& request, const Path& reply,
                         Footprint said = Footprint::pinned) const;
  void label(PlannedProbe& probe) const {
    probe.footprint = footprint_of(probe.path, probe.reply_path, probe.footprint);
  }
  /// Whether a probe avoids the outage.
  bool spares(const PlannedProbe& probe) const;

  /// PathSpace::next_arcs as stand-ins, without links that are down. So a way may be a dead end.
  /// False if one was left out.
  bool ways(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const;
  Place place_after(ArcId arc) const { return paths_->place_after(*topology_, arc); }
  std::uint32_t place_count() const { return paths_->place_count(*topology_); }
  /// How many source ports it takes on average to hit a path, or 0 where it is not routable.
  double odds(const Path& path) const;
  /// Sprayed packets cannot keep to it, so none of its pair's paths may be down.
  bool is_routable(const Path& path) const {
    return odds(path) > 0 && (!sprays_ || is_plain_ || !spread(path).empty());
  }
  /// A random routable path that takes preferred arcs where it can. Empty where there is none.
  Path random_path(NodeId src, NodeId dst, PlaneId plane, Random& random,
                   const Path& preferred = {}) const;
  /// A routable request with its mirror as the reply, or else with the nearest routable reply.
  std::optional<RoundTrip> round_trip(Path request, Random& random) const;

  /// As Spreader::between, for the ends and the plane of a path.
  const std::vector<ArcChance>& spread(const Path& path) const;
  const std::vector<ArcChance>& spread(NodeId src, NodeId dst, PlaneId plane) const {
    return spreader_.between(*this, src, dst, plane);
  }
  Chance one_in(std::size_t count) const { return spreader_.one_in(count); }
  /// Whether the routes alone tell source ports, with no trace.
  bool has_known_ports() const {
    return paths_->sender_picks_links() && paths_->has_fixed_tables();
  }
  Fabric fabric() const { return {topology_, paths_}; }
  bool routes_by_last_switch() const { return paths_->routes_by_last_switch(); }

  /// Calls `visit(stand_in, chance)` for each arc that a probe's packets may cross.
  template <typename Visit>
  void for_each_arc(const Path& request, const Path& reply, Footprint said,
                    const Visit& visit) const {
    for (const Path* path : {&request, &reply}) {
      if (path->empty()) continue;
      if (sprays_ || said != Footprint::pinned)
        for (const auto& [arc, chance] : spread(*path)) visit(arc, chance);
      else
        for (const ArcId arc : *path) visit(stand_in(arc), Chance());
    }
  }
  template <typename Visit>
  void for_each_arc(const PlannedProbe& probe, const Visit& visit) const {
    for_each_arc(probe.path, probe.reply_path, probe.footprint, visit);
  }
  /// For each link, whether it is the stand-in of one that these probes may cross.
  std::vector<bool> crossed_links(std::span<const PlannedProbe> probes) const;

  Row row(const Path& request, const Path& reply, Footprint said = Footprint::pinned) const;
  Row row(const PlannedProbe& probe) const {
    return row(probe.path, probe.reply_path, probe.footprint);
  }

 private:
  void choose_stand_ins();
  void drop_dead_ends();

  std::shared_ptr<const Topology> topology_;
  std::shared_ptr<const PathSpace> paths_;
  std::vector<NodeId> probers_;
  std::vector<std::uint8_t> is_prober_;
  std::vector<std::uint8_t> is_down_;
  std::vector<std::uint8_t> is_usable_;
  /// For each link, the arc that stands for its forward direction.
  std::vector<ArcId> stand_ins_;
  std::vector<std::uint32_t> bundle_sizes_;
  /// No link is down or bundled, so the routes need no filter.
  bool is_plain_;
  bool sprays_;
  mutable std::vector<ArcId> slots_;
  mutable Spreader spreader_;
};

/// As in planner.h, for a caller that plans often and keeps the routes. The space's outage counts.
PlanResult complete_plan(const ProbeSpace& space, std::span<const PlannedProbe> kept,
                         ProbeId next_id, const PlanOptions& options);

}  // namespace fabricscope::planning
