#include "topologies/sg2262/setup.h"

#include <algorithm>
#include <deque>
#include <set>

namespace fabricscope::sg2262 {
namespace {

/// Each chip knows its ports and itself.
std::vector<ChipView> blank_views(const Wiring& wiring) {
  std::vector<ChipView> views(wiring.topology().node_count());
  for (const ChipCluster& cluster : wiring.clusters()) {
    for (const Chip& chip : cluster.chips) {
      views[chip.node].live_ports = chip.l1_ports | chip.l2_ports;
      if (wiring.is_flat()) continue;
      views[chip.node].peers.resize(cluster.chips.size());
      views[chip.node].peers[chip.index].hops = 0;
    }
  }
  return views;
}

/// Searches outwards from one chip of a directly wired cluster.
void plan_ways_to(const Wiring& wiring, const Chip& target, std::vector<ChipView>& views) {
  for (std::deque<const Chip*> queue{&target}; !queue.empty(); queue.pop_front()) {
    const Chip& closer = *queue.front();
    const std::uint32_t hops = views[closer.node].peers[target.index].hops + 1;
    for (const std::uint32_t port : port_numbers(closer.l1_ports)) {
      const Chip& further = wiring.chip(wiring.neighbour(closer, port));
      Peer& peer = views[further.node].peers[target.index];
      if (peer.hops == Peer::unheard) queue.push_back(&further);
      if (peer.hops >= hops) peer = {hops, peer.ports | wiring.ports_towards(further, closer.node)};
    }
  }
}

class Broadcast {
 public:
  Broadcast(const Wiring& wiring, std::span<const LinkId> failed)
      : wiring_(wiring), failed_(wiring.topology().link_count()), views_(blank_views(wiring)) {
    for (const LinkId link : failed) failed_[link] = true;
    for (const NodeId id : wiring.topology().endpoints())
      for (const std::uint32_t port : port_numbers(views_[id].live_ports))
        views_[id].live_ports[port] = !failed_[link_of(wiring.chip(id).arcs[port])];
  }

  /// Switches learn ids from the links that work, which is all that L2 and the single-layer clos
  /// need, and an L2 switch keeps the clusters' broadcasts apart. So only L1 is played out.
  std::vector<ChipView> run() {
    if (wiring_.is_flat()) return std::move(views_);
    for (const NodeId id : wiring_.topology().endpoints()) {
      send(wiring_.chip(id), wiring_.mac_id(wiring_.chip(id)), 1);
      for (; !in_flight_.empty(); in_flight_.pop_front()) deliver(in_flight_.front());
    }
    return std::move(views_);
  }

 private:
  struct Message {
    ArcId arc;
    MacId origin;
    std::uint32_t hops;
  };

  void send(const Chip& chip, MacId origin, std::uint32_t hops) {
    for (const std::uint32_t port : port_numbers(chip.l1_ports & views_[chip.node].live_ports))
      in_flight_.push_back({chip.arcs[port], origin, hops});
  }

  void deliver(Message message) {
    const Topology& topology = wiring_.topology();
    const NodeId at = topology.head(message.arc);
    if (topology.is_endpoint(at)) return receive(wiring_.chip(at), message);
    // Switches that are linked flood it along a tree, so each has it once.
    std::set<NodeId> reached{at};
    for (std::deque<NodeId> queue{at}; !queue.empty(); queue.pop_front()) {
      for (const ArcId arc : topology.arcs_from(queue.front())) {
        if (arc == opposite(message.arc) || failed_[link_of(arc)]) continue;
        if (topology.is_endpoint(topology.head(arc)))
          in_flight_.push_back({arc, message.origin, message.hops});
        else if (reached.insert(topology.head(arc)).second)
          queue.push_back(topology.head(arc));
      }
    }
  }

  void receive(const Chip& chip, Message message) {
    ChipView& view = views_[chip.node];
    if (wiring_.mac_layout().cluster_of(message.origin) != chip.cluster) {
      ++view.broadcast.foreign_count;
      return;
    }
    Peer& peer = view.peers[wiring_.mac_layout().index_of(message.origin)];
    if (message.hops > peer.hops) {
      ++(peer.hops == 0 ? view.broadcast.own_count : view.broadcast.late_count);
      return;
    }
    ++view.broadcast.accepted_count;
    // Behind a switch, everybody has heard this message already.
    if (peer.hops == Peer::unheard && !wiring_.clusters()[chip.cluster].switched)
      send(chip, message.origin, message.hops + 1);
    peer.hops = message.hops;
    for (std::uint32_t port = 0; port < port_count; ++port)
      if (chip.l1_ports[port] && chip.arcs[port] == opposite(message.arc)) peer.ports.set(port);
  }

  const Wiring& wiring_;
  std::vector<bool> failed_;
  std::vector<ChipView> views_;
  std::deque<Message> in_flight_;
};

}  // namespace

std::vector<ChipView> plan_views(const Wiring& wiring) {
  std::vector<ChipView> views = blank_views(wiring);
  if (wiring.is_flat()) return views;
  for (const ChipCluster& cluster : wiring.clusters()) {
    for (const Chip& target : cluster.chips) {
      if (!cluster.switched) {
        plan_ways_to(wiring, target, views);
        continue;
      }
      for (const Chip& other : cluster.chips)
        if (other.node != target.node) views[other.node].peers[target.index] = {1, other.l1_ports};
    }
  }
  return views;
}

std::vector<ChipView> broadcast_views(const Wiring& wiring, std::span<const LinkId> failed) {
  return Broadcast(wiring, failed).run();
}

}  // namespace fabricscope::sg2262
