#include "analysis/discovery/matching/anchors.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <unordered_map>

#include "analysis/discovery/address_order.h"
#include "analysis/discovery/host_names.h"

namespace fabricscope::discovery {
namespace {

using NodeKeys = std::function<std::vector<std::string>(const Topology&, NodeId)>;

std::vector<std::string> name_keys(const Topology& topology, NodeId id) {
  return {topology.node(id).name};
}

std::vector<std::string> bare_name_keys(const Topology& topology, NodeId id) {
  // An endpoint's name may go on after its host's domain.
  if (!topology.node(id).server.empty()) return {};
  return {bare_name(topology.node(id).name)};
}

std::vector<std::string> device_keys(const Topology& topology, NodeId id) {
  const Node& node = topology.node(id);
  if (node.server.empty() || node.device.empty()) return {};
  return {node.server + '\n' + node.device};
}

std::vector<std::string> bare_device_keys(const Topology& topology, NodeId id) {
  const Node& node = topology.node(id);
  if (node.server.empty() || node.device.empty()) return {};
  return {bare_name(node.server) + '\n' + node.device};
}

/// A plan knows a NIC by its interface, which LLDP finds for an RDMA device.
std::vector<std::string> host_port_keys(const Topology& topology, NodeId id) {
  std::vector<std::string> keys;
  for (const ArcId arc : topology.arcs_from(id))
    if (const std::string& port = topology.head_port(opposite(arc));
        topology.is_endpoint(id) && !port.empty())
      keys.push_back(bare_name(host_name(topology.node(id))) + '\n' + port);
  return keys;
}

/// Tells apart the NICs that one host has on one switch.
std::vector<std::string> switch_port_keys(const Topology& topology, NodeId id) {
  std::vector<std::string> keys;
  for (const ArcId arc : topology.arcs_from(id))
    if (topology.is_endpoint(id) && !topology.head_port(arc).empty())
      keys.push_back(bare_name(host_name(topology.node(id))) + '\n' +
                     bare_name(topology.node(topology.head(arc)).name) + '\n' +
                     topology.head_port(arc));
  return keys;
}

std::vector<std::string> address_keys(const Topology& topology, NodeId id) {
  std::vector<Address> addresses = topology.node(id).addresses;
  for (const ArcId arc : topology.arcs_from(id))
    if (const Address& address = topology.head_address(opposite(arc)); !address.empty())
      addresses.push_back(address);
  return addresses;
}

void anchor_by(const NodeKeys& keys, const Topology& from, const Topology& to, NodeMap& map) {
  std::vector<bool> is_taken(to.node_count());
  for (const NodeId image : map)
    if (image != none) is_taken[image] = true;
  std::unordered_map<std::string, NodeId> owners;
  for (NodeId image = 0; image < to.node_count(); ++image)
    for (const std::string& key : keys(to, image))
      if (NodeId& owner = owners.try_emplace(key, image).first->second; owner != image)
        owner = none;

  for (NodeId id = 0; id < from.node_count(); ++id) {
    if (map[id] != none) continue;
    std::map<NodeId, int> votes;
    int vote_count = 0;
    for (const std::string& key : keys(from, id)) {
      const auto owner = owners.find(key);
      if (owner == owners.end() || owner->second == none) continue;
      ++votes[owner->second];
      ++vote_count;
    }
    for (const auto& [image, count] : votes) {
      if (2 * count <= vote_count || is_taken[image]) continue;
      if (from.is_endpoint(id) != to.is_endpoint(image)) continue;
      map[id] = image;
      is_taken[image] = true;
    }
  }
}

}  // namespace

NodeMap find_anchors(const Topology& from, const Topology& to) {
  NodeMap map(from.node_count(), none);
  for (const auto keys : {name_keys, device_keys, address_keys, bare_name_keys, bare_device_keys,
                          host_port_keys, switch_port_keys})
    anchor_by(keys, from, to, map);
  return map;
}

std::vector<NodeId> nodes_in_port_order(const Topology& topology) {
  std::vector<double> mean_places(topology.node_count());
  const auto own_address = [&](ArcId arc) -> const Address& {
    return topology.head_address(opposite(arc));
  };
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    std::vector<ArcId> arcs(topology.arcs_from(id).begin(), topology.arcs_from(id).end());
    std::ranges::stable_sort(arcs, address_less, own_address);
    for (std::size_t place = 0; place < arcs.size(); ++place) {
      const NodeId neighbour = topology.head(arcs[place]);
      mean_places[neighbour] +=
          static_cast<double>(place) / static_cast<double>(topology.arcs_from(neighbour).size());
    }
  }
  std::vector<NodeId> order(topology.node_count());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [&](NodeId id) { return mean_places[id]; });
  return order;
}

}  // namespace fabricscope::discovery
