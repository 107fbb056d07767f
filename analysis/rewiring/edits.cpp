#include "analysis/rewiring/edits.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/discovery/layers.h"
#include "analysis/discovery/topology_edits.h"
#include "model/graph/unseen.h"

namespace fabricscope::rewiring {
namespace {

void readdress(const Topology& known, NodeId id, const EndpointInfo& endpoint, TopologyData& data) {
  data.nodes[id].addresses = discovery::node_of(endpoint).addresses;
  for (const ArcId arc : known.arcs_from(id)) {
    Link& link = data.links[link_of(arc)];
    Address& own = link.a == id ? link.a_address : link.b_address;
    for (const Interface& interface : endpoint.interfaces)
      if (interface.plane == link.plane && std::ranges::count(known.node(id).addresses, own) > 0)
        own = interface.address;
  }
}

std::map<std::string, NodeId> nodes_by_planned_name(const Topology& topology) {
  std::map<std::string, NodeId> nodes;
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    const Node& node = topology.node(id);
    const auto planned = node.attributes.find("expected_name");
    nodes[planned == node.attributes.end() ? node.name : planned->second] = id;
  }
  return nodes;
}

}  // namespace

Topology finish_edit(TopologyData data, std::span<const LinkId> links,
                     std::span<const NodeId> nodes) {
  const std::set<LinkId> gone_links(links.begin(), links.end());
  const std::set<NodeId> gone_nodes(nodes.begin(), nodes.end());
  std::vector<bool> is_linked(data.nodes.size());
  LinkId id = 0;
  for (Link& link : std::exchange(data.links, {})) {
    if (gone_links.contains(id++) || gone_nodes.contains(link.a) || gone_nodes.contains(link.b))
      continue;
    is_linked[link.a] = is_linked[link.b] = true;
    data.links.push_back(std::move(link));
  }
  std::vector<NodeId> order;
  for (const NodeKind kind : {NodeKind::endpoint, NodeKind::switch_node})
    for (NodeId node = 0; node < data.nodes.size(); ++node)
      if (data.nodes[node].kind == kind && !gone_nodes.contains(node) &&
          (kind == NodeKind::endpoint || is_linked[node]))
        order.push_back(node);
  std::vector<TracedPath> no_paths;
  discovery::reorder_nodes(order, data, no_paths);
  data.family = {};
  discovery::assign_layers(data);
  discovery::assign_domains_and_roles(data);
  return discovery::with_link_names(std::move(data));
}

std::optional<Topology> with_endpoints(const Topology& known,
                                       std::span<const EndpointInfo> endpoints) {
  const auto is_known = [&](const EndpointInfo& endpoint) {
    const auto node = known.find_node(endpoint.name);
    return node && known.node(*node).addresses == discovery::node_of(endpoint).addresses;
  };
  if (endpoints.size() == known.endpoints().size() && std::ranges::all_of(endpoints, is_known))
    return std::nullopt;
  TopologyData data = known.data();
  std::set<NodeId> gone(known.endpoints().begin(), known.endpoints().end());
  for (const EndpointInfo& endpoint : endpoints) {
    if (const auto node = known.find_node(endpoint.name)) {
      gone.erase(*node);
      if (!is_known(endpoint)) readdress(known, *node, endpoint, data);
    } else {
      data.nodes.push_back(discovery::node_of(endpoint));
    }
  }
  return finish_edit(std::move(data), {}, std::vector(gone.begin(), gone.end()));
}

std::vector<CablingDifference> missing_by_name(const Topology& known, const Topology& expected) {
  const std::map<std::string, NodeId> nodes = nodes_by_planned_name(known);
  std::map<std::pair<NodeId, NodeId>, std::int64_t> spare_counts;
  // A bundle may stand for any number of cables.
  for (const Link& link : known.data().links)
    spare_counts[std::minmax(link.a, link.b)] += link.bundle.empty() ? 1 : expected.link_count();
  std::vector<CablingDifference> missing;
  for (const bool is_named : {true, false})
    for (const Link& link : expected.data().links) {
      const auto a = nodes.find(expected.node(link.a).name);
      const auto b = nodes.find(expected.node(link.b).name);
      if (known.find_link(link.name).has_value() == is_named && a != nodes.end() &&
          b != nodes.end() && --spare_counts[std::minmax(a->second, b->second)] < 0)
        missing.push_back(
            {DifferenceKind::missing, {{.name = link.name, .a = a->first, .b = b->first}}});
    }
  return missing;
}

Topology with_missing_links(const Topology& found, const Topology& expected,
                            std::span<const CablingDifference> differences) {
  TopologyData data = found.data();
  std::map<std::string, NodeId> by_planned_name = nodes_by_planned_name(found);
  std::set<PlaneId> planes;
  for (const Link& link : data.links) planes.insert(link.plane);
  const auto node_for = [&](const std::string& name) -> std::optional<NodeId> {
    if (const auto known = by_planned_name.find(name); known != by_planned_name.end()) {
      // An endpoint that hangs on another switch than planned has its cable.
      const bool has_cable = known->second < found.node_count() && !found.forwards(known->second) &&
                             !found.arcs_from(known->second).empty();
      return has_cable ? std::nullopt : std::optional(known->second);
    }
    const auto planned = expected.find_node(name);
    if (!planned || expected.is_endpoint(*planned) || found.find_node(name)) return std::nullopt;
    data.nodes.push_back(expected.node(*planned));
    return by_planned_name[name] = static_cast<NodeId>(data.nodes.size() - 1);
  };
  for (const CablingDifference& difference : differences) {
    if (difference.kind != DifferenceKind::missing) continue;
    const CableDescription& cable = difference.expected.at(0);
    const auto planned = expected.find_link(cable.name);
    if (!planned || !planes.contains(expected.link(*planned).plane)) continue;
    const auto a = node_for(cable.a);
    const auto b = node_for(cable.b);
    if (!a || !b) continue;
    Link& link = data.links.emplace_back(expected.link(*planned));
    link.a = *a;
    link.b = *b;
    if (data.nodes[*a].name != cable.a || data.nodes[*b].name != cable.b ||
        found.find_link(link.name))
      link.name.clear();
    link.a_address = link.b_address = link.bundle = "";
    link.attributes[unseen_attribute] = "true";
  }
  discovery::assign_layers(data);
  std::vector<LinkId> sideways;
  for (LinkId id = found.link_count(); id < data.links.size(); ++id)
    if (const int layer = data.nodes[data.links[id].a].layer;
        layer > 0 && layer == data.nodes[data.links[id].b].layer)
      sideways.push_back(id);
  return finish_edit(std::move(data), sideways, {});
}

}  // namespace fabricscope::rewiring
