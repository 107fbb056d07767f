#include "analysis/discovery/assembly.h"

#include <set>
#include <tuple>

#include "analysis/discovery/address_order.h"
#include "analysis/discovery/halves.h"
#include "analysis/discovery/layers.h"
#include "analysis/discovery/topology_edits.h"

namespace fabricscope::discovery {
namespace {

constexpr std::size_t sampled_path_count = 2048;

/// What the cables between two nodes answer from at one of them.
struct CableEnds {
  /// Addresses that stand for one cable each, in order.
  std::vector<Address> own;
  Address shared;

  Address at(std::size_t cable) const { return cable < own.size() ? own[cable] : shared; }
};

/// Traces show each direction of parallel cables, but not which two make one cable.
bool are_paired(const CableEnds& near, const CableEnds& far) {
  return std::ranges::equal(near.own, far.own, are_consecutive);
}

}  // namespace

struct Assembly::Plane {
  const Survey& survey;
  const NodePartition& nodes;
  HopGraph graph{survey, nodes};
  std::vector<bool> is_dropped = one_way_switches(survey, nodes, graph);
  /// By alias of a node.
  std::vector<NodeId> ids = std::vector<NodeId>(survey.alias_count(), none);
  /// By address: from how many nodes it is reached.
  std::vector<std::uint32_t> tail_counts = std::vector<std::uint32_t>(survey.alias_count());

  bool keeps(const SeenArc& arc) const { return !is_dropped[arc.tail] && !is_dropped[arc.head]; }
  bool is_shared(Alias address) const {
    return nodes.is_shared(address) || tail_counts[address] > 1;
  }

  CableEnds ends_at(Alias node, Alias neighbour) const {
    CableEnds ends;
    for (const SeenArc& arc : graph.between(neighbour, node)) {
      if (is_shared(arc.address))
        ends.shared = survey.address(arc.address);
      else
        ends.own.push_back(survey.address(arc.address));
    }
    std::ranges::sort(ends.own, address_less);
    return ends;
  }
};

Assembly::Assembly(std::span<const EndpointInfo> endpoints) : endpoint_count_(endpoints.size()) {
  for (const EndpointInfo& endpoint : endpoints) data_.nodes.push_back(node_of(endpoint));
}

std::size_t Assembly::add_plane(const Survey& survey, const NodePartition& nodes) {
  Plane plane{survey, nodes};
  for (Alias alias = 0; alias < survey.interface_count(); ++alias)
    plane.ids[alias] = survey.interface(alias).endpoint;
  for (const SeenArc& arc : plane.graph.arcs()) plane.tail_counts[arc.address] += plane.keeps(arc);
  add_switches(plane);

  std::set<std::pair<Alias, Alias>> neighbours;
  for (const SeenArc& arc : plane.graph.arcs())
    if (plane.keeps(arc)) neighbours.insert(std::minmax(arc.tail, arc.head));
  const std::size_t first_link = data_.links.size();
  for (const auto& [near, far] : neighbours) add_cables(plane, near, far);
  address_endpoint_links(survey, first_link);
  add_paths(plane);

  std::size_t dropped_count = 0;
  for (Alias alias = survey.interface_count(); alias < survey.alias_count(); ++alias)
    dropped_count += plane.is_dropped[nodes.node_of(alias)];
  return dropped_count;
}

void Assembly::add_switches(Plane& plane) {
  const auto is_loopback = [&](const SeenArc& arc) {
    return plane.keeps(arc) && plane.is_shared(arc.address) && !plane.survey.is_interface(arc.head);
  };
  for (const SeenArc& arc : plane.graph.arcs()) {
    const auto known = by_shared_address_.find(plane.survey.address(arc.address));
    if (is_loopback(arc) && known != by_shared_address_.end()) plane.ids[arc.head] = known->second;
  }
  for (const SeenArc& arc : plane.graph.arcs()) {
    if (!plane.keeps(arc)) continue;
    for (const Alias node : {arc.tail, arc.head}) {
      if (plane.ids[node] != none) continue;
      plane.ids[node] = static_cast<NodeId>(data_.nodes.size());
      data_.nodes.push_back(
          {.name = plane.survey.address(node), .kind = NodeKind::switch_node, .forwards = true});
    }
    Node& head = data_.nodes[plane.ids[arc.head]];
    const Address& address = plane.survey.address(arc.address);
    if (head.kind == NodeKind::switch_node && address_less(address, head.name)) head.name = address;
    if (is_loopback(arc) && by_shared_address_.emplace(address, plane.ids[arc.head]).second)
      head.addresses.push_back(address);
  }
  for (const TracedFlow& flow : plane.survey.flows()) {
    const std::size_t passed_count = flow.hop_count - (plane.survey.destination_answers() ? 1 : 0);
    for (const Alias hop : plane.survey.hops(flow).first(passed_count))
      if (const Alias node = plane.nodes.node_of(hop); plane.survey.is_interface(node))
        data_.nodes[plane.ids[node]].forwards = true;
  }
}

void Assembly::add_cables(const Plane& plane, Alias near, Alias far) {
  if (plane.ids[near] == plane.ids[far]) return;
  const CableEnds near_ends = plane.ends_at(near, far);
  const CableEnds far_ends = plane.ends_at(far, near);
  const std::size_t count = std::max(near_ends.own.size(), far_ends.own.size());
  // Between two switches that answer from one address, any number of cables looks like one.
  const bool is_bundle =
      count == 0 ? !plane.survey.is_interface(near) : count > 1 && !are_paired(near_ends, far_ends);
  for (std::size_t cable = 0; cable < std::max<std::size_t>(count, 1); ++cable)
    data_.links.push_back({.a = plane.ids[near],
                           .b = plane.ids[far],
                           .a_address = near_ends.at(cable),
                           .b_address = far_ends.at(cable),
                           .plane = plane.survey.plane(),
                           .bundle = is_bundle ? unnamed_bundle : ""});
}

void Assembly::address_endpoint_links(const Survey& survey, std::size_t first_link) {
  std::vector<std::vector<Address*>> ends(endpoint_count_);
  for (Link& link : std::span(data_.links).subspan(first_link)) {
    if (link.a < endpoint_count_) ends[link.a].push_back(&link.a_address);
    if (link.b < endpoint_count_) ends[link.b].push_back(&link.b_address);
  }
  for (Alias alias = 0; alias < survey.interface_count(); ++alias) {
    const auto& [endpoint, interface, server] = survey.interface(alias);
    if (ends[endpoint].size() == 1 && ends[endpoint].front()->empty())
      *ends[endpoint].front() = interface.address;
  }
}

void Assembly::add_paths(const Plane& plane) {
  const auto flows = plane.survey.flows();
  for (std::size_t index = 0; index < flows.size();
       index += flows.size() / sampled_path_count + 1) {
    const TracedFlow& flow = flows[index];
    TracedPath path{plane.survey.plane(), {plane.ids[flow.src]}};
    Alias last = none;
    for (const Alias hop : plane.survey.hops(flow)) {
      last = plane.nodes.node_of(hop);
      path.nodes.push_back(last == none ? none : plane.ids[last]);
    }
    if (!plane.survey.destination_answers() && !plane.graph.between(flow.dst, last).empty())
      path.nodes.push_back(plane.ids[flow.dst]);
    if (path.nodes.back() == plane.ids[flow.dst] && std::ranges::count(path.nodes, none) == 0)
      paths_.push_back(std::move(path));
  }
}

// By layer, then by the median of their addresses, which a few moved cables leave alone.
void Assembly::order_switches() {
  std::vector<std::vector<Address>> addresses(data_.nodes.size());
  for (const Link& link : data_.links) {
    if (!link.a_address.empty()) addresses[link.a].push_back(link.a_address);
    if (!link.b_address.empty()) addresses[link.b].push_back(link.b_address);
  }
  std::vector<Address> medians(data_.nodes.size());
  for (std::size_t id = endpoint_count_; id < data_.nodes.size(); ++id) {
    std::ranges::sort(addresses[id], address_less);
    if (!addresses[id].empty()) medians[id] = addresses[id][addresses[id].size() / 2];
  }
  std::vector<NodeId> order(data_.nodes.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(std::span(order).subspan(endpoint_count_), [&](NodeId x, NodeId y) {
    const int difference = data_.nodes[x].layer - data_.nodes[y].layer;
    return difference != 0 ? difference < 0 : address_less(medians[x], medians[y]);
  });
  reorder_nodes(order, data_, paths_);
}

Discovery Assembly::finish() && {
  assign_layers(data_);
  order_switches();
  std::set<std::string> names;
  for (Node& node : data_.nodes) {
    if (node.kind == NodeKind::switch_node) {
      node.name = "switch-" + node.name;
      // Planes that route on their own may use the same addresses.
      while (names.contains(node.name)) node.name += '+';
    }
    names.insert(node.name);
  }
  for (Link& link : data_.links)
    if (link.a > link.b) turn_round(link);
  std::ranges::stable_sort(data_.links, {},
                           [](const Link& link) { return std::tie(link.plane, link.a, link.b); });
  assign_domains_and_roles(data_);
  return {.topology = with_link_names(std::move(data_)), .paths = std::move(paths_)};
}

}  // namespace fabricscope::discovery
