#include "model/probing/addressing.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace fabricscope {
namespace {

/// Hands out the addresses of 10.0.0.0/8 that a topology does not use yet.
class AddressPool {
 public:
  explicit AddressPool(const TopologyData& data) {
    for (const Node& node : data.nodes) used_.insert(node.addresses.begin(), node.addresses.end());
    for (const Link& link : data.links) used_.insert({link.a_address, link.b_address});
  }

  Address take() {
    Address address;
    do {
      ++last_;
      address = fmt::format("10.{}.{}.{}", last_ >> 16, (last_ >> 8) & 255, last_ & 255);
    } while (used_.contains(address));
    return address;
  }

 private:
  std::unordered_set<Address> used_;
  std::uint32_t last_ = 0;
};

void bundle_parallel_cables(const Topology& topology, TopologyData& data) {
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    if (topology.is_endpoint(node)) continue;
    std::map<std::pair<NodeId, PlaneId>, std::vector<LinkId>> cables;
    for (const ArcId arc : topology.arcs_from(node))
      cables[{topology.head(arc), topology.plane(arc)}].push_back(link_of(arc));
    for (const auto& [far_end, links] : cables) {
      if (links.size() < 2) continue;
      for (const LinkId link : links)
        if (data.links[link].bundle.empty()) data.links[link].bundle = data.links[links[0]].name;
    }
  }
}

}  // namespace

Fabric with_addresses(const Fabric& fabric, SwitchAddressing addressing) {
  const Topology& topology = *fabric.topology;
  const bool per_switch = addressing == SwitchAddressing::per_switch;
  const auto is_addressed = [](const Link& link) {
    return !link.a_address.empty() && !link.b_address.empty();
  };
  if (!per_switch && std::ranges::all_of(topology.data().links, is_addressed)) return fabric;

  TopologyData data = topology.data();
  AddressPool pool(data);
  const auto fill = [&](NodeId id, Address& address) {
    std::vector<Address>& own = data.nodes[id].addresses;
    if (per_switch && !topology.is_endpoint(id)) {
      if (own.empty()) own.push_back(pool.take());
      address = own.front();
    } else if (address.empty()) {
      address = topology.arcs_from(id).size() == 1 && !own.empty() ? own.front() : pool.take();
    }
  };
  for (Link& link : data.links) {
    fill(link.a, link.a_address);
    fill(link.b, link.b_address);
  }
  if (per_switch) bundle_parallel_cables(topology, data);
  return {std::make_shared<const Topology>(std::move(data)), fabric.paths};
}

}  // namespace fabricscope
