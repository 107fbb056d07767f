#include "analysis/discovery/layers.h"

#include <map>

#include "model/basics/disjoint_sets.h"

namespace fabricscope::discovery {
namespace {

/// Names the parts that the links within a range of layers hold together, if there are several.
void name_parts(TopologyData& data, int lowest, int highest, const std::string& prefix) {
  const auto is_inside = [&](NodeId id) {
    return data.nodes[id].layer >= lowest && data.nodes[id].layer <= highest;
  };
  DisjointSets parts(data.nodes.size());
  std::vector<bool> is_joined(data.nodes.size());
  for (const Link& link : data.links) {
    if (!is_inside(link.a) || !is_inside(link.b)) continue;
    parts.join(link.a, link.b);
    is_joined[link.a] = is_joined[link.b] = true;
  }
  std::map<NodeId, std::size_t> numbers;
  for (NodeId id = 0; id < data.nodes.size(); ++id)
    if (is_joined[id]) numbers.try_emplace(parts.find(id), numbers.size());
  if (numbers.size() < 2) return;
  for (NodeId id = 0; id < data.nodes.size(); ++id)
    if (is_joined[id]) data.nodes[id].domain = prefix + std::to_string(numbers[parts.find(id)]);
}

const char* role_between(const Node& lower, const Node& upper) {
  if (lower.layer == upper.layer || (lower.layer == 0 && lower.forwards)) return "cable";
  return lower.layer == 0 ? "nic" : lower.layer == 1 ? "uplink" : "core";
}

}  // namespace

void assign_layers(TopologyData& data) {
  std::vector<std::vector<NodeId>> neighbours(data.nodes.size());
  for (const Link& link : data.links) {
    neighbours[link.a].push_back(link.b);
    neighbours[link.b].push_back(link.a);
  }
  std::vector<NodeId> queue;
  for (NodeId id = 0; id < data.nodes.size(); ++id) {
    data.nodes[id].layer = 0;
    if (data.nodes[id].kind == NodeKind::endpoint) queue.push_back(id);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const NodeId at = queue[next];
    for (const NodeId id : neighbours[at]) {
      Node& node = data.nodes[id];
      if (node.kind == NodeKind::endpoint || node.layer != 0) continue;
      node.layer = data.nodes[at].layer + 1;
      queue.push_back(id);
    }
  }
}

void assign_domains_and_roles(TopologyData& data) {
  int top_layer = 0;
  for (Node& node : data.nodes) {
    top_layer = std::max(top_layer, node.layer);
    node.domain = node.layer == 1 ? node.name : "";
  }
  for (Link& link : data.links) {
    Node& a = data.nodes[link.a];
    Node& b = data.nodes[link.b];
    Node& lower = a.layer <= b.layer ? a : b;
    const Node& upper = a.layer <= b.layer ? b : a;
    if (link.role.empty()) link.role = role_between(lower, upper);
    if (lower.layer == 0 && upper.layer == 1 && !lower.forwards && lower.domain.empty())
      lower.domain = upper.name;
  }
  name_parts(data, 0, 0, "group");
  if (top_layer > 2) name_parts(data, 1, 2, "pod");
}

}  // namespace fabricscope::discovery
