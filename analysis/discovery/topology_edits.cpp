#include "analysis/discovery/topology_edits.h"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace fabricscope::discovery {

Node node_of(const EndpointInfo& endpoint) {
  Node node{.name = endpoint.name, .server = endpoint.server, .device = endpoint.device};
  for (const Interface& interface : endpoint.interfaces)
    if (!interface.address.empty() && std::ranges::count(node.addresses, interface.address) == 0)
      node.addresses.push_back(interface.address);
  return node;
}

void turn_round(Link& link) {
  std::swap(link.a, link.b);
  std::swap(link.a_port, link.b_port);
  std::swap(link.a_address, link.b_address);
}

void reorder_nodes(std::span<const NodeId> order, TopologyData& data,
                   std::vector<TracedPath>& paths) {
  std::vector<NodeId> new_ids(data.nodes.size());
  std::vector<Node> nodes;
  for (const NodeId id : order) {
    new_ids[id] = static_cast<NodeId>(nodes.size());
    nodes.push_back(std::move(data.nodes[id]));
  }
  data.nodes = std::move(nodes);
  for (Link& link : data.links) {
    link.a = new_ids[link.a];
    link.b = new_ids[link.b];
  }
  for (TracedPath& path : paths)
    for (NodeId& node : path.nodes) node = new_ids[node];
}

Topology with_link_names(TopologyData data) {
  std::unordered_set<std::string> taken;
  std::map<std::pair<NodeId, NodeId>, int> parallel_counts;
  for (const Link& link : data.links) {
    taken.insert(link.name);
    ++parallel_counts[std::minmax(link.a, link.b)];
  }
  for (Link& link : data.links) {
    const auto ends = std::minmax(link.a, link.b);
    if (!link.bundle.empty()) {
      link.bundle = data.nodes[ends.first].name + "--" + data.nodes[ends.second].name;
      if (link.plane > 0) link.bundle += "@" + std::to_string(link.plane);
    }
    if (!link.name.empty()) continue;
    const std::string plain = data.nodes[link.a].name + "--" + data.nodes[link.b].name;
    link.name = parallel_counts[ends] > 1 ? plain + "#0" : plain;
    for (int number = 1; !taken.insert(link.name).second; ++number)
      link.name = plain + "#" + std::to_string(number);
  }
  return Topology(std::move(data));
}

}  // namespace fabricscope::discovery
