#include "analysis/discovery/matching/expected.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/discovery/layers.h"
#include "analysis/discovery/lldp/lldp.h"
#include "analysis/discovery/matching/link_pairing.h"
#include "analysis/discovery/matching/node_match.h"
#include "analysis/discovery/matching/port_reading.h"
#include "analysis/discovery/topology_edits.h"
#include "model/basics/text.h"
#include "model/graph/adapters.h"

namespace fabricscope {
namespace discovery {
namespace {

/// Marks what took its name and ports from one of several planned parts that fit equally well.
void mark_as_guess(Attributes& attributes) { attributes["match"] = "guess"; }

CableDescription describe_cable(const Topology& topology, LinkId id) {
  const Link& link = topology.link(id);
  return {
      link.name,  link.label, topology.node(link.a).name, link.a_port, topology.node(link.b).name,
      link.b_port};
}

/// Builds the discovered topology again, with what the plan knows about it.
class PlanAdoption {
 public:
  PlanAdoption(const Topology& found, const Topology& expected, const Alignment& alignment,
               const LinkPairing& pairing)
      : found_(found),
        expected_(expected),
        map_(alignment.map),
        pairing_(pairing),
        data_(found.data()),
        new_ids_(found.link_count()),
        is_turned_(found.link_count()) {
    data_.physics = expected.physics();
    data_.radix = expected.data().radix;
    data_.links.clear();
    adopt_nodes(alignment);
    for (const LinkPair& pair : pairing.pairs) add_paired(pair);
    for (const SwappedLinks& swap : pairing.swaps)
      for (const LinkId id : swap.found) add_swapped(id, swap);
    for (const LinkId id : pairing.extra) add_found(id);
  }

  Topology finish(std::vector<TracedPath>& paths) {
    if (!pairing_.is_exact()) {
      assign_domains_and_roles(data_);
      return with_link_names(std::move(data_));
    }
    data_.routing = expected_.data().routing;
    data_.family = expected_.data().family;
    std::vector<NodeId> order(map_.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::stable_sort(order, {}, [&](NodeId id) { return map_[id]; });
    reorder_nodes(order, data_, paths);
    return with_link_names(std::move(data_));
  }

  /// Among parallel links, only what LLDP heard has the ports.
  CableDescription describe_found(const Topology& adopted, LinkId id,
                                  const HeardPorts& heard) const {
    CableDescription cable = describe_cable(adopted, new_ids_[id]);
    if (heard.empty() || !found_.link(id).a_port.empty()) return cable;
    const ArcId arc = is_turned_[id] ? backward_arc(id) : forward_arc(id);
    if (!heard[arc].id().empty()) cable.a_port = heard[arc].id();
    if (!heard[opposite(arc)].id().empty()) cable.b_port = heard[opposite(arc)].id();
    return cable;
  }

 private:
  void adopt_nodes(const Alignment& alignment) {
    std::set<std::string> kept_names;
    for (NodeId id = 0; id < map_.size(); ++id)
      if (map_[id] == none || found_.is_endpoint(id)) kept_names.insert(found_.node(id).name);
    for (NodeId id = 0; id < map_.size(); ++id) {
      if (map_[id] == none) continue;
      Node& node = data_.nodes[id];
      const Node& planned = expected_.node(map_[id]);
      if (!found_.is_endpoint(id) && !kept_names.contains(planned.name)) node.name = planned.name;
      node.attributes = planned.attributes;
      if (node.name != planned.name) node.attributes["expected_name"] = planned.name;
      if (alignment.is_arbitrary[id]) mark_as_guess(node.attributes);
      if (node.server.empty()) node.server = planned.server;
      if (node.device.empty()) node.device = planned.device;
      node.location = planned.location;
      node.forwards |= planned.forwards;
      if (!pairing_.is_exact()) continue;
      node.coordinates = planned.coordinates;
      if (planned.layer != 0) node.layer = planned.layer;
      node.domain = planned.domain;
    }
  }

  Link& add_found(LinkId id) {
    new_ids_[id] = static_cast<LinkId>(data_.links.size());
    Link& link = data_.links.emplace_back(found_.link(id));
    link.name.clear();
    return link;
  }

  void add_paired(const LinkPair& pair) {
    const Link& planned = expected_.link(pair.expected);
    Link& link = add_found(pair.found);
    is_turned_[pair.found] = map_[link.a] != planned.a;
    if (is_turned_[pair.found]) turn_round(link);
    const std::string& a = expected_.node(planned.a).name;
    const std::string& b = expected_.node(planned.b).name;
    const bool is_renamed = data_.nodes[link.a].name != a || data_.nodes[link.b].name != b;
    if (!is_renamed || !planned.name.starts_with(a + "--" + b)) link.name = planned.name;
    if (link.a_port.empty()) link.a_port = planned.a_port;
    if (link.b_port.empty()) link.b_port = planned.b_port;
    if (!planned.label.empty()) link.label = planned.label;
    if (!planned.role.empty()) link.role = planned.role;
    link.rate_gbps = planned.rate_gbps;
    link.latency = planned.latency;
    link.attributes = planned.attributes;
    if (pair.hides_cables || !planned.bundle.empty())
      link.bundle = unnamed_bundle;
    else if (is_alone(pair.found))
      link.bundle.clear();
    if (pair.is_arbitrary && link.bundle.empty()) mark_as_guess(link.attributes);
  }

  bool is_alone(LinkId id) const {
    const Link& link = found_.link(id);
    return link.bundle.empty() || std::ranges::count_if(found_.arcs_from(link.a), [&](ArcId arc) {
                                    return found_.link(link_of(arc)).bundle == link.bundle;
                                  }) == 1;
  }

  /// Each end of a swapped cable sits in the port that the plan has for one of the two.
  void add_swapped(LinkId id, const SwappedLinks& swap) {
    Link& link = add_found(id);
    for (const auto& [node, port] : {std::pair(link.a, &link.a_port), {link.b, &link.b_port}}) {
      for (const LinkId planned : swap.expected) {
        const Link& cable = expected_.link(planned);
        if (port->empty() && cable.a == map_[node]) *port = cable.a_port;
        if (port->empty() && cable.b == map_[node]) *port = cable.b_port;
      }
    }
    const Link& planned = expected_.link(swap.expected[0]);
    link.rate_gbps = std::min(planned.rate_gbps, expected_.link(swap.expected[1]).rate_gbps);
  }

  const Topology& found_;
  const Topology& expected_;
  const NodeMap& map_;
  const LinkPairing& pairing_;
  TopologyData data_;
  std::vector<LinkId> new_ids_;
  std::vector<bool> is_turned_;
};

void mark_guesses(const Alignment& alignment, const Topology& expected,
                  std::vector<CablingDifference>& differences) {
  std::set<std::string> guessed;
  for (NodeId id = 0; id < alignment.map.size(); ++id)
    if (alignment.is_arbitrary[id]) guessed.insert(expected.node(alignment.map[id]).name);
  const auto is_guessed = [&](const CableDescription& cable) {
    return guessed.contains(cable.a) || guessed.contains(cable.b);
  };
  for (CablingDifference& difference : differences)
    difference.is_guess = std::ranges::any_of(difference.expected, is_guessed) ||
                          std::ranges::any_of(difference.found, is_guessed);
}

/// The planes of an HCCL fabric share ports by design, and so do its port groups.
std::vector<CablingDifference> planned_duplicates(const Topology& plan) {
  const auto port_of = [&](ArcId arc) -> std::string_view {
    const std::string& port = plan.head_port(opposite(arc));
    return plan.link(link_of(arc)).attributes.contains("link_type") ? std::string_view() : port;
  };
  std::vector<CablingDifference> differences;
  for (const auto& [first, second] : arcs_in_one_port(plan, port_of))
    if (plan.plane(first) == plan.plane(second))
      differences.push_back(
          {DifferenceKind::duplicate,
           {describe_cable(plan, link_of(first)), describe_cable(plan, link_of(second))}});
  return differences;
}

/// LLDP names the switches for the match. Those that it cannot tell apart, such as the leaves of
/// two rails, are then taken to be as matched, so that their ports are checked all the same.
NodeMatch match_with_lldp(Discovery& result, const Topology& expected, const LldpRecords& lldp,
                          HeardPorts& ports) {
  Discovery named{.topology = result.topology};
  apply_lldp(named, lldp);
  NodeMatch match = match_nodes(named.topology, expected);
  std::vector<std::string> names;
  for (const NodeId image : match.alignment.map)
    names.push_back(image == none ? "" : match.plan.node(image).name);
  ports = apply_lldp(result, lldp, names);
  return match;
}

void warn_of_doubts(const NodeMatch& match, const PortReading& ports, const Topology& found,
                    std::vector<std::string>& warnings) {
  if (const auto count = std::ranges::count(match.alignment.is_arbitrary, true); count > 0)
    warnings.push_back(fmt::format(
        "names and ports of {} are a guess, because others in the expected fabric are wired "
        "alike; give their addresses or names there",
        count_of(static_cast<std::uint64_t>(count), "node")));
  if (!ports.unread_switches.empty())
    warnings.push_back(fmt::format(
        "the ports of {}, such as {}, were not checked: LLDP names them unlike the expected "
        "fabric; add the switches' own dumps, or use their port names there",
        count_of(ports.unread_switches.size(), "switch", "switches"),
        quote(found.node(ports.unread_switches.front()).name)));
}

}  // namespace
}  // namespace discovery

std::vector<CablingDifference> match_expected(Discovery& result, const Topology& expected,
                                              const std::optional<LldpRecords>& lldp) {
  using namespace discovery;
  HeardPorts ports;
  const NodeMatch match = lldp ? match_with_lldp(result, expected, *lldp, ports)
                               : match_nodes(result.topology, expected);
  const Topology found = std::move(result.topology);
  const Topology& plan = match.plan;
  const Alignment& alignment = match.alignment;
  const PortReading reading = read_ports(found, ports, plan, alignment.map);
  const auto [found_colours, plan_colours] = plane_colours(found, plan);
  const LinkPairing pairing =
      pair_links(found, found_colours, plan, plan_colours, alignment.map, reading.ports);
  PlanAdoption adoption(found, plan, alignment, pairing);
  result.topology = adoption.finish(result.paths);
  warn_of_doubts(match, reading, found, result.warnings);

  const auto planned = [&](LinkId id) { return describe_cable(plan, id); };
  const auto seen = [&](LinkId id) { return adoption.describe_found(result.topology, id, ports); };
  std::vector<CablingDifference> differences = planned_duplicates(plan);
  if (!ports.empty())
    for (const auto& [first, second] :
         arcs_in_one_port(found, [&](ArcId arc) -> std::string_view { return ports[arc].id(); }))
      differences.push_back(
          {DifferenceKind::duplicate, {}, {seen(link_of(first)), seen(link_of(second))}});
  for (const SwappedLinks& swap : pairing.swaps)
    differences.push_back({DifferenceKind::swapped,
                           {planned(swap.expected[0]), planned(swap.expected[1])},
                           {seen(swap.found[0]), seen(swap.found[1])}});
  for (const LinkPair& move : pairing.moves)
    differences.push_back({DifferenceKind::moved, {planned(move.expected)}, {seen(move.found)}});
  for (const LinkId id : pairing.missing)
    differences.push_back({DifferenceKind::missing, {planned(id)}, {}});
  for (const LinkId id : pairing.extra)
    differences.push_back({DifferenceKind::extra, {}, {seen(id)}});
  mark_guesses(alignment, plan, differences);
  return differences;
}

}  // namespace fabricscope
