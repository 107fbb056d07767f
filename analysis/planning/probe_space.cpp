#include "analysis/planning/probe_space.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace fabricscope::planning {

ProbeSpace::ProbeSpace(const Fabric& fabric, const Outage& outage)
    : topology_(fabric.topology),
      paths_(outage.down_links.empty() ? fabric.paths : fabric.paths->without(outage.down_links)),
      is_prober_(topology_->node_count()),
      is_down_(topology_->link_count()),
      is_usable_(topology_->link_count()),
      stand_ins_(topology_->link_count()),
      bundle_sizes_(topology_->link_count()),
      is_plain_(outage.down_links.empty()),
      sprays_(topology_->data().routing.sprays_probes()) {
  for (const NodeId node : topology_->endpoints()) is_prober_[node] = 1;
  for (const NodeId node : outage.absent_endpoints) is_prober_[node] = 0;
  for (const NodeId node : topology_->endpoints())
    if (is_prober(node)) probers_.push_back(node);
  for (const LinkId link : outage.down_links) is_down_[link] = 1;
  choose_stand_ins();
  drop_dead_ends();
}

void ProbeSpace::choose_stand_ins() {
  std::map<std::tuple<std::string_view, NodeId, NodeId, PlaneId>, LinkId> first_cables;
  for (LinkId id = 0; id < topology_->link_count(); ++id) {
    const Link& link = topology_->link(id);
    LinkId first = id;
    if (!link.bundle.empty() && is_down_[id] == 0) {
      const auto [low, high] = std::minmax(link.a, link.b);
      first = first_cables.try_emplace({link.bundle, low, high, link.plane}, id).first->second;
      ++bundle_sizes_[first];
      is_plain_ = false;
    }
    stand_ins_[id] = topology_->arc_from(link.a, first);
    is_usable_[id] = first == id && is_down_[id] == 0 ? 1 : 0;
  }
}

void ProbeSpace::drop_dead_ends() {
  std::vector<std::uint32_t> degrees(topology_->node_count());
  for (ArcId arc = 0; arc < topology_->arc_count(); ++arc)
    if (is_usable(link_of(arc))) ++degrees[topology_->tail(arc)];
  std::vector<NodeId> dead_ends;
  for (NodeId node = 0; node < topology_->node_count(); ++node)
    if (!is_prober(node) && (degrees[node] == 1 || !topology_->forwards(node)))
      dead_ends.push_back(node);
  while (!dead_ends.empty()) {
    const NodeId node = dead_ends.back();
    dead_ends.pop_back();
    for (const ArcId arc : topology_->arcs_from(node)) {
      if (!is_usable(link_of(arc))) continue;
      is_usable_[link_of(arc)] = 0;
      const NodeId next = topology_->head(arc);
      if (--degrees[next] == 1 && !is_prober(next)) dead_ends.push_back(next);
    }
  }
}

std::vector<bool> ProbeSpace::crossed_links(std::span<const PlannedProbe> probes) const {
  std::vector<bool> is_crossed(topology().link_count());
  for (const PlannedProbe& probe : probes)
    for_each_arc(probe, [&](ArcId arc, Chance) { is_crossed[link_of(arc)] = true; });
  return is_crossed;
}

bool ProbeSpace::spares(const PlannedProbe& probe) const {
  const auto is_down = [this](ArcId arc) { return is_down_[link_of(arc)] != 0; };
  if (!is_prober(probe.src) || !is_prober(probe.dst)) return false;
  if (probe.footprint != Footprint::pinned)
    return !spread(probe.path).empty() &&
           (probe.reply_path.empty() || !spread(probe.reply_path).empty());
  return std::none_of(probe.path.begin(), probe.path.end(), is_down) &&
         std::none_of(probe.reply_path.begin(), probe.reply_path.end(), is_down);
}

Footprint ProbeSpace::footprint_of(const Path& request, const Path& reply, Footprint said) const {
  if (!sprays_ && said == Footprint::pinned) return said;
  const auto is_only_path = [this](const Path& path) { return path.empty() || odds(path) == 1; };
  if (is_only_path(request) && is_only_path(reply)) return Footprint::pinned;
  return sprays_ ? Footprint::sprayed : said;
}

const std::vector<ArcChance>& ProbeSpace::spread(const Path& path) const {
  return spread(topology_->tail(path.front()), topology_->head(path.back()),
                topology_->plane(path.front()));
}

bool ProbeSpace::ways(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const {
  paths_->next_arcs(at, dst, plane, arcs);
  if (is_plain_) return true;
  const auto down_count =
      std::erase_if(arcs, [this](ArcId arc) { return is_down_[link_of(arc)] != 0; });
  for (ArcId& arc : arcs) arc = stand_in(arc);
  return down_count == 0;
}

double ProbeSpace::odds(const Path& path) const {
  if (path.empty()) return 0;
  const NodeId dst = topology_->head(path.back());
  if (!is_prober(topology_->tail(path.front())) || !is_prober(dst)) return 0;
  double odds = 1;
  Place at = topology_->tail(path.front());
  for (const ArcId arc : path) {
    ways(std::exchange(at, place_after(arc)), dst, topology_->plane(path.front()), slots_);
    const auto hit_count = std::count(slots_.begin(), slots_.end(), stand_in(arc));
    if (hit_count == 0) return 0;
    odds *= static_cast<double>(slots_.size()) / static_cast<double>(hit_count);
  }
  return odds;
}

Path ProbeSpace::random_path(NodeId src, NodeId dst, PlaneId plane, Random& random,
                             const Path& preferred) const {
  Path path;
  std::vector<Place> dead_ends;
  for (Place at = src; at != dst;) {
    ways(at, dst, plane, slots_);
    if (!dead_ends.empty()) {
      std::erase_if(slots_, [&](ArcId arc) {
        return std::count(dead_ends.begin(), dead_ends.end(), place_after(arc)) != 0;
      });
    }
    if (slots_.empty()) {
      if (path.empty()) break;
      dead_ends.push_back(at);
      path.pop_back();
      at = path.empty() ? src : place_after(path.back());
      continue;
    }
    const auto liked =
        std::find_first_of(slots_.begin(), slots_.end(), preferred.begin(), preferred.end());
    path.push_back(liked != slots_.end() ? *liked : slots_[random.below(slots_.size())]);
    at = place_after(path.back());
  }
  return path;
}

std::optional<RoundTrip> ProbeSpace::round_trip(Path request, Random& random) const {
  if (!is_routable(request)) return std::nullopt;
  Path reply = random_path(topology_->head(request.back()), topology_->tail(request.front()),
                           topology_->plane(request.front()), random, mirrored(request));
  if (reply.empty() || (sprays_ && !is_routable(reply))) return std::nullopt;
  return RoundTrip{std::move(request), std::move(reply)};
}

Row ProbeSpace::row(const Path& request, const Path& reply, Footprint said) const {
  Row row;
  row.columns.reserve(request.size() + reply.size());
  for_each_arc(request, reply, said, [&](ArcId arc, Chance chance) {
    if (!chance.is_certain()) {
      row.chances.resize(row.columns.size());
      row.chances.push_back(chance);
    }
    row.columns.push_back(link_of(arc));
  });
  return row;
}

}  // namespace fabricscope::planning
