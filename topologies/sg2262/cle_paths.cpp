#include "topologies/sg2262/cle_paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/basics/error.h"
#include "model/basics/text.h"
#include "topologies/sg2262/describe.h"
#include "topologies/sg2262/dies.h"

namespace fabricscope::sg2262 {

ClePaths::ClePaths(std::shared_ptr<const Topology> topology, std::span<const LinkId> failed)
    : topology_(std::move(topology)),
      wiring_(*topology_),
      degraded_(wiring_.settings().dynamic && !failed.empty()),
      views_(wiring_.settings().dynamic ? broadcast_views(wiring_, failed) : plan_views(wiring_)),
      cles_(program_cles(wiring_, views_)),
      fates_(topology_->node_count() * plane_count()) {
  if (wiring_.has_switch_networks()) networks_.emplace(wiring_, failed);
  add_relay_places();
}

void ClePaths::add_relay_places() {
  std::vector<Place> places_after;
  std::map<std::pair<NodeId, NodeId>, Place> known;
  for (ArcId arc = 0; arc < topology_->arc_count(); ++arc) {
    const NodeId head = topology_->head(arc);
    const bool enters_l1_switch = !topology_->is_endpoint(head) && wiring_.cluster_of_switch(head);
    const auto relay = enters_l1_switch ? relay_of(topology_->tail(arc)) : std::nullopt;
    if (!relay) {
      places_after.push_back(head);
      continue;
    }
    const auto [entry, is_new] =
        known.try_emplace({head, *relay}, topology_->node_count() + known.size());
    if (is_new) relay_places_.push_back({head, *relay});
    places_after.push_back(entry->second);
  }
  set_places(std::move(places_after), static_cast<std::uint32_t>(known.size()));
}

NodeId ClePaths::node_at(Place place) const {
  const NodeId node_count = topology_->node_count();
  return place < node_count ? place : relay_places_[place - node_count].l1_switch;
}

void ClePaths::check_routes() const {
  for (PlaneId plane = 0; plane < plane_count(); ++plane) {
    for (const NodeId dst : topology_->endpoints()) {
      std::vector<Fate> fates(place_count(*topology_));
      for (const NodeId src : topology_->endpoints()) arrives(src, dst, plane, fates);
      for (Place at = 0; at < fates.size(); ++at)
        if (fates[at] == Fate::lost)
          throw InputError(fmt::format(
              "node {} has no way on for frames to {}; add the missing link",
              quote(topology_->node(node_at(at)).name), quote(topology_->node(dst).name)));
    }
  }
}

void ClePaths::next_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const {
  programmed_arcs(at, dst, plane, arcs);
  if (!degraded_ || arcs.empty()) return;
  std::vector<Fate>& fates = fates_[dst * plane_count() + plane];
  fates.resize(place_count(*topology_));
  std::erase_if(
      arcs, [&](ArcId arc) { return !arrives(place_after(*topology_, arc), dst, plane, fates); });
}

std::shared_ptr<const PathSpace> ClePaths::without(std::span<const LinkId> failed) const {
  if (!wiring_.settings().dynamic && !networks_) return shared_from_this();
  return std::make_shared<ClePaths>(topology_, failed);
}

std::vector<InnerLink> ClePaths::inner_links() const { return die_links(wiring_); }

std::vector<std::string> ClePaths::caveats() const {
  std::vector<std::string> sentences = die_caveats(wiring_);
  const auto is_apart = [&](const RelayPlace& place) {
    return wiring_.ports_towards(wiring_.chip(place.relay), place.l1_switch).none();
  };
  if (wiring_.clusters().size() > 1 && std::ranges::any_of(relay_places_, is_apart))
    sentences.emplace_back(
        "where a chip and its relay are on different L1 switches, frames are taken to leave by the "
        "relay "
        "of the chip with the target's index; the relays then share uneven traffic otherwise than "
        "L2_SW_CAP_PORT says");
  return sentences;
}

std::string ClePaths::reason_for(ArcId /*arc*/, Place at, NodeId dst, PlaneId plane) const {
  return forwarding_reason(*this, at, dst, plane);
}

std::optional<NodeId> ClePaths::relay_of(NodeId chip) const {
  const Cle& own = cles_[chip];
  if (!own.l2_sw_cap_port) return std::nullopt;
  return wiring_.clusters()[own.cluster].chips[*own.l2_sw_cap_port].node;
}

void ClePaths::programmed_arcs(Place at, NodeId dst, PlaneId plane,
                               std::vector<ArcId>& arcs) const {
  arcs.clear();
  if (at == dst || plane >= plane_count()) return;
  const Chip& target = wiring_.chip(dst);
  const NodeId node = node_at(at);
  if (node != at && wiring_.cluster_of_switch(node) != target.cluster) {
    add_links(node, relay_places_[at - topology_->node_count()].relay, plane, arcs);
    return;
  }
  if (!topology_->is_endpoint(node)) return switch_arcs(node, target, plane, arcs);
  const Chip& chip = wiring_.chip(at);
  for (const std::uint32_t port : cles_[at].decide(wiring_.mac_id(target, plane), plane).itlv.slots)
    arcs.push_back(chip.arcs[port]);
}

void ClePaths::switch_arcs(NodeId at, const Chip& target, PlaneId plane,
                           std::vector<ArcId>& arcs) const {
  const auto served = wiring_.cluster_of_switch(at);
  if (served && served != target.cluster) {
    if (const auto relay = relay_for(*served, target)) add_links(at, *relay, plane, arcs);
    return;
  }
  if (add_links(at, target.node, plane, arcs) || served || wiring_.is_flat()) return;
  if (const auto relay = relay_of(target.node); relay && add_links(at, *relay, plane, arcs)) return;
  // L2 first, then L1: any chip of the target's cluster can take the frame in.
  const std::vector<Chip>& chips = wiring_.clusters()[target.cluster].chips;
  std::uint32_t fewest_hops = Peer::unheard;
  for (std::size_t step = 1; step < chips.size(); ++step) {
    const NodeId entry = chips[(target.index + step) % chips.size()].node;
    const std::uint32_t hops = views_[entry].peers[target.index].hops;
    std::vector<ArcId> links;
    if (hops >= fewest_hops || !add_links(at, entry, plane, links)) continue;
    fewest_hops = hops;
    arcs = links;
  }
}

/// A place knows one arc, so the sender is forgotten by then. Traffic between chips of one index,
/// and even traffic, load the relays as if it were not.
std::optional<NodeId> ClePaths::relay_for(std::uint32_t cluster, const Chip& target) const {
  if (!networks_) return std::nullopt;
  const std::vector<Chip>& chips = wiring_.clusters()[cluster].chips;
  const NodeId twin = chips[target.index % chips.size()].node;
  return cles_[twin].l2_port_exist ? twin : relay_of(twin);
}

bool ClePaths::add_links(NodeId at, NodeId chip, PlaneId plane, std::vector<ArcId>& arcs) const {
  const Chip& wired = wiring_.chip(chip);
  for (std::uint32_t port = 0; port < port_count; ++port)
    if (views_[chip].live_ports[port] && wiring_.neighbour(wired, port) == at &&
        topology_->plane(wired.arcs[port]) == plane)
      arcs.push_back(opposite(wired.arcs[port]));
  if (arcs.empty() && networks_) networks_->next_arcs(at, chip, plane, arcs);
  return !arcs.empty();
}

bool ClePaths::arrives(Place at, NodeId dst, PlaneId plane, std::vector<Fate>& fates) const {
  if (at == dst) return true;
  if (fates[at] == Fate::visiting)
    throw InputError(fmt::format("frames to {} loop through node {}; correct its cle attributes",
                                 quote(topology_->node(dst).name),
                                 quote(topology_->node(node_at(at)).name)));
  if (fates[at] != Fate::unknown) return fates[at] == Fate::arrives;
  fates[at] = Fate::visiting;
  std::vector<ArcId> arcs;
  arcs.reserve(itlv_granularities.back());
  programmed_arcs(at, dst, plane, arcs);
  bool any = false;
  for (const ArcId arc : arcs)
    any = arrives(place_after(*topology_, arc), dst, plane, fates) || any;
  fates[at] = any ? Fate::arrives : Fate::lost;
  return any;
}

}  // namespace fabricscope::sg2262
