#include "analysis/rewiring/merge.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/rewiring/edits.h"
#include "model/graph/unseen.h"

namespace fabricscope::rewiring {
namespace {

/// A host's gateway address may move with it, so it says little of which switch has it.
constexpr double gateway_vote = 1e-3;

/// The addresses that stand for one port each.
std::set<Address> port_addresses(const Topology& topology) {
  std::map<Address, int> counts;
  for (const Node& node : topology.data().nodes)
    for (const Address& address : node.addresses) ++counts[address];
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc) ++counts[topology.head_address(arc)];
  std::set<Address> addresses;
  for (const auto& [address, count] : counts)
    if (count == 1 && !address.empty()) addresses.insert(address);
  return addresses;
}

class WiringMerger {
 public:
  WiringMerger(const KnownWiring& wiring, const Topology& found)
      : wiring_(wiring),
        known_(wiring.topology()),
        found_(found),
        data_(known_.data()),
        images_(found.node_count()),
        is_matched_(known_.link_count()) {}

  Topology merge() && {
    map_nodes();
    std::vector<LinkId> open;
    for (LinkId id = 0; id < found_.link_count(); ++id)
      if (!match_link(id, true)) open.push_back(id);
    std::erase_if(open, [&](LinkId id) { return match_link(id, false); });
    for (const LinkId id : open) add_link(id);
    const std::vector<LinkId> gone = superseded_links();
    return finish_edit(std::move(data_), gone, {});
  }

 private:
  NodeId image(NodeId node) const { return images_[node].value(); }
  bool is_claimed(NodeId node) const { return std::ranges::count(images_, node) > 0; }

  std::map<NodeId, double> votes_by_address(NodeId node) const {
    std::map<Address, double> weights;
    for (const ArcId arc : found_.arcs_from(node)) {
      double& weight = weights[found_.head_address(opposite(arc))];
      weight = std::max(weight, found_.is_endpoint(found_.head(arc)) ? gateway_vote : 1);
    }
    std::map<NodeId, double> votes;
    for (const auto& [address, weight] : weights)
      for (const NodeId owner : wiring_.owners_of(address))
        if (!known_.is_endpoint(owner)) votes[owner] += weight;
    return votes;
  }

  /// For the switches that only a cabling plan has had so far.
  std::map<NodeId, double> votes_by_neighbours(NodeId node) const {
    std::map<NodeId, double> votes;
    const auto is_planned = [&](ArcId arc) { return is_unseen(known_.link(link_of(arc))); };
    for (const ArcId arc : found_.arcs_from(node))
      if (const auto neighbour = images_[found_.head(arc)])
        for (const ArcId back : known_.arcs_from(*neighbour))
          if (const NodeId other = known_.head(back);
              !known_.is_endpoint(other) &&
              std::ranges::all_of(known_.arcs_from(other), is_planned))
            ++votes[other];
    return votes;
  }

  /// Few traces may show one switch as two, so a sure vote needs no free one.
  void elect(NodeId node, std::map<NodeId, double> votes, bool is_sure) {
    std::erase_if(votes, [&](const auto& vote) {
      return is_sure ? vote.second < 1 : is_claimed(vote.first);
    });
    if (!images_[node] && !votes.empty())
      images_[node] =
          std::ranges::max_element(votes, {}, &std::pair<const NodeId, double>::second)->first;
  }

  void map_nodes() {
    std::vector<NodeId> switches;
    for (NodeId node = 0; node < found_.node_count(); ++node) {
      if (found_.is_endpoint(node))
        images_[node] = known_.node_named(found_.node(node).name);
      else
        switches.push_back(node);
    }
    for (const bool is_sure : {true, false})
      for (const NodeId node : switches) elect(node, votes_by_address(node), is_sure);
    for (const NodeId node : switches) elect(node, votes_by_neighbours(node), false);
    for (const NodeId node : switches) {
      if (!images_[node]) {
        images_[node] = data_.nodes.size();
        std::string& name = data_.nodes.emplace_back(found_.node(node)).name;
        while (known_.find_node(name)) name += '+';
      }
      std::vector<Address>& own = data_.nodes[image(node)].addresses;
      for (const Address& address : found_.node(node).addresses)
        if (std::ranges::count(own, address) == 0) own.push_back(address);
    }
  }

  /// From a found link's first end to its second.
  std::vector<ArcId> known_arcs_like(const Link& link) const {
    std::vector<ArcId> arcs;
    if (image(link.a) < known_.node_count())
      for (const ArcId arc : known_.arcs_from(image(link.a)))
        if (known_.head(arc) == image(link.b) && known_.plane(arc) == link.plane)
          arcs.push_back(arc);
    return arcs;
  }

  /// Parallel links first find their own by address, and only then take a free one: a planned
  /// link, an endpoint's, or one that has no address to go by.
  bool match_link(LinkId id, bool by_address) {
    const Link& link = found_.link(id);
    if (image(link.a) == image(link.b)) return true;
    const std::vector<ArcId> arcs = known_arcs_like(link);
    const auto is_same = [](const Address& one, const Address& other) {
      return !one.empty() && one == other;
    };
    const auto match = std::ranges::find_if(arcs, [&](ArcId arc) {
      const Address& near = known_.head_address(opposite(arc));
      const Address& far = known_.head_address(arc);
      if (is_matched_[link_of(arc)]) return false;
      if (by_address) return is_same(near, link.a_address) || is_same(far, link.b_address);
      return found_.is_endpoint(link.a) ||
             ((near.empty() || link.a_address.empty()) && (far.empty() || link.b_address.empty()));
    });
    if (match == arcs.end()) return false;
    is_matched_[link_of(*match)] = true;
    Link& own = data_.links[link_of(*match)];
    own.attributes.erase(unseen_attribute);
    // Traces do not show which two addresses of parallel cables belong together.
    const auto take = [&](const Address& seen, bool is_far) {
      const bool is_held = std::ranges::any_of(arcs, [&](ArcId arc) {
        return arc != *match && known_.head_address(is_far ? arc : opposite(arc)) == seen;
      });
      Address& address = (own.a == image(link.a)) == is_far ? own.b_address : own.a_address;
      if (!seen.empty() && (!is_held || address.empty())) address = seen;
    };
    take(link.a_address, false);
    take(link.b_address, true);
    return true;
  }

  /// Discovery knows no rates, so a new link takes after its neighbours.
  void add_link(LinkId id) {
    Link& link = data_.links.emplace_back(found_.link(id));
    link.name.clear();
    link.role.clear();
    link.a = image(link.a);
    link.b = image(link.b);
    for (const NodeId end : {link.a, link.b}) {
      if (end >= known_.node_count()) continue;
      const NodeId other = end == link.a ? link.b : link.a;
      for (const ArcId arc : known_.arcs_from(end))
        if (known_.node(known_.head(arc)).layer == data_.nodes[other].layer)
          link.rate_gbps = known_.link(link_of(arc)).rate_gbps;
      if (known_.is_endpoint(end)) relinked_.emplace(end, link.plane);
    }
  }

  std::vector<LinkId> superseded_links() const {
    const std::set<Address> known_ports = port_addresses(known_);
    const std::set<Address> seen_ports = port_addresses(found_);
    std::vector<LinkId> links;
    for (LinkId id = 0; id < known_.link_count(); ++id) {
      const Link& link = known_.link(id);
      const auto is_taken = [&](NodeId end, const Address& address) {
        return relinked_.contains({end, link.plane}) ||
               (known_ports.contains(address) && seen_ports.contains(address));
      };
      if (!is_matched_[id] && link.bundle.empty() &&
          (is_taken(link.a, link.a_address) || is_taken(link.b, link.b_address)))
        links.push_back(id);
    }
    return links;
  }

  const KnownWiring& wiring_;
  const Topology& known_;
  const Topology& found_;
  TopologyData data_;
  /// For each found node, its id in `data_`.
  std::vector<std::optional<NodeId>> images_;
  std::vector<bool> is_matched_;
  /// The endpoints that have a new link.
  std::set<std::pair<NodeId, PlaneId>> relinked_;
};

}  // namespace

Topology merge_wiring(const KnownWiring& known, const Topology& found) {
  return WiringMerger(known, found).merge();
}

}  // namespace fabricscope::rewiring
