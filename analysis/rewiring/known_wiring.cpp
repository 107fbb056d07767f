#include "analysis/rewiring/known_wiring.h"

#include <algorithm>

#include "model/basics/sort_unique.h"
#include "model/graph/unseen.h"

namespace fabricscope::rewiring {

KnownWiring::KnownWiring(std::shared_ptr<const Topology> topology)
    : topology_(std::move(topology)) {
  for (NodeId node = 0; node < topology_->node_count(); ++node)
    for (const Address& address : topology_->node(node).addresses) owners_[address].push_back(node);
  for (ArcId arc = 0; arc < topology_->arc_count(); ++arc)
    if (const Address& address = topology_->head_address(arc); !address.empty())
      owners_[address].push_back(topology_->head(arc));
  for (auto& [address, nodes] : owners_) sort_unique(nodes);
}

std::span<const NodeId> KnownWiring::owners_of(const Address& address) const {
  const auto found = owners_.find(address);
  return found == owners_.end() ? std::span<const NodeId>() : found->second;
}

bool KnownWiring::answers_from(ArcId arc, const Address& address) const {
  return !is_unseen(topology_->link(link_of(arc))) &&
         (topology_->head_address(arc) == address ||
          std::ranges::count(topology_->node(topology_->head(arc)).addresses, address) > 0);
}

std::optional<std::string> KnownWiring::misfit(const std::string& src, const Trace& trace,
                                               bool is_sprayed) const {
  // Where the packet may be. None: anywhere.
  std::vector<NodeId> places;
  if (const auto node = topology_->find_node(src)) places = {*node};
  const std::string* previous = &src;
  for (std::size_t at = 0; at < trace.hops.size(); ++at) {
    const std::optional<Address>& hop = trace.hops[at];
    if (!hop || (is_sprayed && at > 1)) places.clear();
    if (!hop || *hop == *previous) continue;
    const std::span<const NodeId> owners = owners_of(*hop);
    if (owners.empty()) return at == 0 ? src + " to " + *hop : *hop;
    std::vector<NodeId> next;
    for (const NodeId owner : owners)
      if (places.empty() || std::ranges::any_of(topology_->arcs_from(owner), [&](ArcId back) {
            return std::ranges::count(places, topology_->head(back)) > 0 &&
                   answers_from(opposite(back), *hop);
          }))
        next.push_back(owner);
    if (next.empty()) return *previous + " to " + *hop;
    places = std::move(next);
    previous = &*hop;
  }
  return std::nullopt;
}

}  // namespace fabricscope::rewiring
