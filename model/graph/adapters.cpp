#include "model/graph/adapters.h"

#include <algorithm>
#include <array>
#include <map>

namespace fabricscope {
namespace {

std::array<std::pair<NodeId*, const std::string*>, 2> ends_of(Link& link) {
  return {{{&link.a, &link.a_port}, {&link.b, &link.b_port}}};
}

Node adapter_of(Node host, const std::vector<std::string_view>& ports, std::size_t index) {
  if (host.server.empty()) host.server = host.name;
  if (host.device.empty()) host.device = ports[index];
  if (ports.size() > 1)
    host.name += "/" + (ports[index].empty() ? std::to_string(index) : std::string(ports[index]));
  return host;
}

}  // namespace

void split_into_adapters(TopologyData& data, const std::vector<bool>& is_host) {
  std::vector<std::vector<std::string_view>> ports(data.nodes.size());
  std::map<std::pair<NodeId, std::string_view>, NodeId> numbers;
  // For each end of each link in turn: which of its node's adapters it belongs to.
  std::vector<NodeId> offsets;
  for (Link& link : data.links) {
    for (const auto& [node, port] : ends_of(link)) {
      NodeId& offset = offsets.emplace_back();
      if (!is_host[*node] || link.role == management_role) continue;
      offset = static_cast<NodeId>(ports[*node].size());
      if (!port->empty()) offset = numbers.try_emplace({*node, *port}, offset).first->second;
      if (offset == ports[*node].size()) ports[*node].push_back(*port);
    }
  }
  std::vector<Node> nodes;
  std::vector<NodeId> first_ids;
  for (NodeId id = 0; id < data.nodes.size(); ++id) {
    first_ids.push_back(static_cast<NodeId>(nodes.size()));
    if (is_host[id] && ports[id].empty()) ports[id].emplace_back();
    for (std::size_t index = 0; index < ports[id].size(); ++index)
      nodes.push_back(adapter_of(data.nodes[id], ports[id], index));
    if (!is_host[id]) nodes.push_back(std::move(data.nodes[id]));
  }
  data.nodes = std::move(nodes);
  auto offset = offsets.begin();
  for (Link& link : data.links)
    for (const auto& [node, port] : ends_of(link)) *node = first_ids[*node] + *offset++;
}

void remove_nodes(TopologyData& data, const std::vector<bool>& is_removed) {
  std::erase_if(data.links,
                [&](const Link& link) { return is_removed[link.a] || is_removed[link.b]; });
  std::vector<Node> kept;
  std::vector<NodeId> new_ids;
  for (NodeId id = 0; id < data.nodes.size(); ++id) {
    new_ids.push_back(static_cast<NodeId>(kept.size()));
    if (!is_removed[id]) kept.push_back(std::move(data.nodes[id]));
  }
  data.nodes = std::move(kept);
  for (Link& link : data.links)
    for (const auto& [node, port] : ends_of(link)) *node = new_ids[*node];
}

std::vector<std::pair<ArcId, ArcId>> arcs_in_one_port(
    const Topology& topology, const std::function<std::string_view(ArcId)>& port_of) {
  std::vector<std::pair<ArcId, ArcId>> pairs;
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    std::map<std::string_view, ArcId> firsts;
    for (const ArcId arc : topology.arcs_from(id)) {
      if (port_of(arc).empty()) continue;
      if (const auto [first, is_new] = firsts.try_emplace(port_of(arc), arc); !is_new)
        pairs.emplace_back(first->second, arc);
    }
  }
  return pairs;
}

}  // namespace fabricscope
