#include "analysis/discovery/matching/node_match.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "analysis/discovery/host_names.h"
#include "analysis/discovery/matching/anchors.h"
#include "analysis/discovery/matching/link_pairing.h"
#include "analysis/discovery/port_names.h"
#include "model/graph/adapters.h"

namespace fabricscope::discovery {
namespace {

/// The endpoints of a host in both topologies.
struct SharedHost {
  std::vector<NodeId> found;
  std::vector<NodeId> planned;
};

std::vector<SharedHost> shared_hosts(const Topology& found, const Topology& plan) {
  std::map<std::string, SharedHost> hosts;
  for (const NodeId id : found.endpoints())
    hosts[bare_name(host_name(found.node(id)))].found.push_back(id);
  for (const NodeId id : plan.endpoints())
    hosts[bare_name(host_name(plan.node(id)))].planned.push_back(id);
  std::vector<SharedHost> shared;
  for (auto& [name, host] : hosts)
    if (!host.found.empty() && !host.planned.empty()) shared.push_back(std::move(host));
  // A spec makes its servers' names up, so some may be those of real hosts by chance.
  if (plan.data().family.kind != Family().kind && shared.size() < hosts.size()) shared.clear();
  return shared;
}

/// No trace crosses a management switch.
Topology without_management(const Topology& expected) {
  TopologyData data = expected.data();
  std::erase_if(data.links, [&](const Link& link) {
    return link.role == management_role &&
           !(expected.is_endpoint(link.a) && expected.is_endpoint(link.b));
  });
  if (data.links.size() == expected.link_count()) return expected;
  std::vector<bool> is_loose(data.nodes.size(), true);
  for (const Link& link : data.links) is_loose[link.a] = is_loose[link.b] = false;
  remove_nodes(data, is_loose);
  return Topology(std::move(data));
}

/// Where a host has more endpoints than planned, the plan has taken several for one.
Topology with_adapters_as_found(const Topology& found, Topology plan) {
  std::vector<bool> is_split(plan.node_count());
  for (const SharedHost& host : shared_hosts(found, plan))
    for (const NodeId id : host.planned)
      is_split[id] = host.found.size() > host.planned.size() && !plan.forwards(id) &&
                     plan.arcs_from(id).size() > 1 && plan.planes_of(id).size() == 1;
  if (std::ranges::count(is_split, true) == 0) return plan;
  TopologyData data = plan.data();
  split_into_adapters(data, is_split);
  return Topology(std::move(data));
}

Alignment align_nodes(const Topology& found, const Topology& plan, const NodeMap& anchors) {
  const auto [found_colours, plan_colours] = plane_colours(found, plan);
  WiringGraph from(found, found_colours);
  WiringGraph to(plan, plan_colours);
  // Above the colours of kinds and of anchors.
  std::uint64_t colour = std::uint64_t{1} << 32;
  for (const SharedHost& host : shared_hosts(found, plan)) {
    for (const NodeId id : host.found) from.colours[id] = colour;
    for (const NodeId id : host.planned) to.colours[id] = colour;
    ++colour;
  }
  return align(std::move(from), std::move(to), anchors, nodes_in_port_order(found));
}

/// Moves all cables of each host to its first endpoint. Node ids stay.
Topology with_whole_hosts(const Topology& topology, std::span<const SharedHost> hosts,
                          std::vector<NodeId> SharedHost::*side) {
  std::vector<NodeId> firsts(topology.node_count());
  std::iota(firsts.begin(), firsts.end(), 0U);
  for (const SharedHost& host : hosts)
    for (const NodeId id : host.*side) firsts[id] = (host.*side).front();
  TopologyData data = topology.data();
  for (Link& link : data.links)
    std::tie(link.a, link.b) = std::pair(firsts[link.a], firsts[link.b]);
  std::erase_if(data.links, [](const Link& link) { return link.a == link.b; });
  return Topology(std::move(data));
}

/// Finds the planned NICs that are ports of one found endpoint, such as a bond.
class BondFinder {
 public:
  BondFinder(const Topology& found, const Topology& plan)
      : found_(found), plan_(plan), hosts_(shared_hosts(found, plan)) {}

  /// The plan with each bond as one endpoint.
  Topology joined_plan() && {
    const auto has_more_planned = [](const SharedHost& host) {
      return host.planned.size() > host.found.size();
    };
    if (std::ranges::none_of(hosts_, has_more_planned)) return plan_;
    has_several_nics_ =
        std::ranges::any_of(hosts_, [](const SharedHost& host) { return host.found.size() > 1; });
    const NodeMap anchors = find_anchors(found_, plan_);
    switches_ = align_switches(anchors);
    for (const SharedHost& host : hosts_)
      if (has_more_planned(host)) deal_nics(host, anchors);
    TopologyData data = plan_.data();
    std::vector<bool> is_joined(data.nodes.size());
    for (const auto& [bond, members] : members_) {
      for (const NodeId nic : members) {
        if (nic == members.front()) continue;
        Link& link = data.links[link_of(plan_.arcs_from(nic).front())];
        (link.a == nic ? link.a : link.b) = members.front();
        is_joined[nic] = true;
      }
    }
    remove_nodes(data, is_joined);
    return Topology(std::move(data));
  }

 private:
  /// Whole hosts are wired alike in both, however their ports are grouped.
  NodeMap align_switches(NodeMap anchors) const {
    for (const NodeId id : found_.endpoints()) anchors[id] = none;
    for (const SharedHost& host : hosts_) anchors[host.found.front()] = host.planned.front();
    return align_nodes(with_whole_hosts(found_, hosts_, &SharedHost::found),
                       with_whole_hosts(plan_, hosts_, &SharedHost::planned), anchors)
        .map;
  }

  void deal_nics(const SharedHost& host, const NodeMap& anchors) {
    std::vector<NodeId> open = host.planned;
    for (const NodeId id : host.found)
      members_[id].assign(std::erase(open, anchors[id]), anchors[id]);
    for (const NodeId nic : open)
      if (const NodeId bond = bond_of(nic, host); bond != none) members_[bond].push_back(nic);
  }

  /// A bond to one switch is traced as one link, so only names and habits can show it.
  bool may_hide_ports(NodeId id, const SharedHost& host) const {
    const std::string& device = found_.node(id).device;
    const auto is_planned = [&](NodeId nic) { return plan_.node(nic).device == device; };
    if (found_.arcs_from(id).size() != 1) return false;
    return device.find("bond") != std::string::npos ||
           (!has_several_nics_ && std::ranges::none_of(host.planned, is_planned));
  }

  NodeId bond_of(NodeId nic, const SharedHost& host) const {
    if (plan_.arcs_from(nic).size() != 1) return none;
    const ArcId cable = plan_.arcs_from(nic).front();
    const NodeId far = plan_.head(cable);
    // Only a NIC that the plan knows by nothing but its port may be a part of another.
    if (plan_.is_endpoint(far) || plan_.node(nic).device != plan_.head_port(opposite(cable)))
      return none;
    std::pair<std::ptrdiff_t, NodeId> best{PTRDIFF_MAX, none};
    for (const NodeId id : host.found) {
      const std::vector<NodeId>& members = members_.at(id);
      const auto link_count = std::ranges::count(
          found_.arcs_from(id), far, [&](ArcId arc) { return switches_[found_.head(arc)]; });
      std::ptrdiff_t shortfall = -link_count;
      for (const NodeId member : members)
        shortfall += std::ranges::count(plan_.arcs_from(member), far,
                                        [&](ArcId arc) { return plan_.head(arc); });
      if ((shortfall < 0 && members.size() < found_.arcs_from(id).size()) ||
          (link_count > 0 && may_hide_ports(id, host)))
        best = std::min(best, {shortfall, id});
    }
    return best.second;
  }

  const Topology& found_;
  const Topology& plan_;
  std::vector<SharedHost> hosts_;
  bool has_several_nics_ = false;
  /// By found switch: the planned one.
  NodeMap switches_;
  /// By found endpoint: the planned ones that it stands for.
  std::map<NodeId, std::vector<NodeId>> members_;
};

/// Pairs a host's open endpoints in the order of their devices, where both sides have equally many.
/// Returns whether there was any.
bool pair_in_order(const Topology& found, const Topology& plan, NodeMap& map) {
  const std::set<NodeId> taken(map.begin(), map.end());
  bool has_paired = false;
  for (SharedHost& host : shared_hosts(found, plan)) {
    std::erase_if(host.found, [&](NodeId id) { return map[id] != none; });
    std::erase_if(host.planned, [&](NodeId id) { return taken.contains(id); });
    if (host.found.size() != host.planned.size()) continue;
    std::ranges::stable_sort(host.found, {},
                             [&](NodeId id) { return port_numbers(found.node(id).device); });
    std::ranges::stable_sort(host.planned, {},
                             [&](NodeId id) { return port_numbers(plan.node(id).device); });
    for (std::size_t index = 0; index < host.found.size(); ++index)
      map[host.found[index]] = host.planned[index];
    has_paired |= !host.found.empty();
  }
  return has_paired;
}

std::size_t unpaired_link_count(const Topology& found, const Topology& plan, const NodeMap& map) {
  const auto [found_colours, plan_colours] = plane_colours(found, plan);
  return plan.link_count() - pair_links(found, found_colours, plan, plan_colours, map).pairs.size();
}

/// A plan says `eth1` where the cluster says `mlx5_0`. If that holds on most hosts with the same
/// devices, a host on which it does not has its cables crossed. Returns whether there is one.
bool anchor_by_habit(const Topology& found, const Topology& plan, const NodeMap& map,
                     NodeMap& anchors) {
  using Devices = std::map<std::string_view, NodeId>;
  std::map<std::string, std::vector<std::pair<Devices, Devices>>> models;
  for (const SharedHost& host : shared_hosts(found, plan)) {
    Devices own;
    Devices planned;
    for (const NodeId id : host.found) own[found.node(id).device] = id;
    for (const NodeId id : host.planned) planned[plan.node(id).device] = id;
    if (own.size() < host.found.size() || planned.size() < host.planned.size()) continue;
    std::string model;
    for (const Devices* devices : {&own, &planned})
      for (const auto& [device, id] : *devices) model.append(device).push_back('\n');
    models[model].emplace_back(std::move(own), std::move(planned));
  }
  std::set<NodeId> taken(anchors.begin(), anchors.end());
  bool is_crossed = false;
  for (const auto& [model, hosts] : models) {
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> votes;
    for (const auto& [own, planned] : hosts)
      for (const auto& [device, id] : own)
        if (map[id] != none) ++votes[{device, plan.node(map[id]).device}];
    for (const auto& [names, count] : votes) {
      if (2 * count <= hosts.size()) continue;
      for (const auto& [own, planned] : hosts) {
        const NodeId id = own.at(names.first);
        const auto image = planned.find(names.second);
        if (anchors[id] != none || image == planned.end() || !taken.insert(image->second).second)
          continue;
        anchors[id] = image->second;
        is_crossed |= map[id] != image->second;
      }
    }
  }
  return is_crossed;
}

}  // namespace

NodeMatch match_nodes(const Topology& found, const Topology& expected) {
  NodeMatch match{with_adapters_as_found(found, without_management(expected))};
  match.plan = BondFinder(found, match.plan).joined_plan();
  NodeMap anchors = find_anchors(found, match.plan);
  match.alignment = align_nodes(found, match.plan, anchors);
  const Topology& plan = match.plan;
  NodeMap& map = match.alignment.map;
  // Rails that are wired alike fit in any order, and that of the devices is the likeliest.
  if (NodeMap ordered = anchors; pair_in_order(found, plan, ordered)) {
    ordered = align_nodes(found, plan, ordered).map;
    if (unpaired_link_count(found, plan, ordered) <= unpaired_link_count(found, plan, map))
      map = std::move(ordered);
  }
  if (anchor_by_habit(found, plan, map, anchors)) map = align_nodes(found, plan, anchors).map;
  // The wiring does not lead to a NIC that hangs on a wrong switch.
  pair_in_order(found, plan, map);
  for (NodeId id = 0; id < map.size(); ++id)
    if (map[id] == none) match.alignment.is_arbitrary[id] = false;
  return match;
}

}  // namespace fabricscope::discovery
