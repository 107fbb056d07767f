#include "topologies/sg2262/wiring.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/disjoint_sets.h"
#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::sg2262 {
namespace {

constexpr std::uint32_t no_cluster = UINT32_MAX;

[[noreturn]] void fail_at_node(const Node& node, std::string_view cause) {
  throw InputError(fmt::format("node {}: {}", quote(node.name), cause));
}

[[noreturn]] void fail_at_link(const Link& link, std::string_view cause) {
  throw InputError(fmt::format("link {}: {}", quote(link.name), cause));
}

bool is_second_choice(const std::string& value, const std::array<std::string_view, 2>& choices) {
  const std::string word = to_lower(value);
  if (word != choices[0] && word != choices[1])
    throw InputError("unknown value " + quote(value) + "; " + suggest(word, choices));
  return word == choices[1];
}

double parse_d2d_gbps(const std::string& value) {
  const auto rate_gbps = parse_number(value);
  if (!rate_gbps || *rate_gbps < 1e-3)
    throw InputError(quote(value) + " is no rate; give a number of Gb/s from 0.001");
  return *rate_gbps;
}

Settings read_settings(const Routing& routing) {
  constexpr std::array<std::string_view, 5> keys{"mapping", "setup", "aggregation",
                                                 "itlv_granularity", "d2d_gbps"};
  Settings settings;
  for (const auto& [key, value] : routing.settings) {
    try {
      if (key == "mapping")
        settings.dmap = is_second_choice(value, {"cmap", "dmap"});
      else if (key == "setup")
        settings.dynamic = is_second_choice(value, {"static", "dynamic"});
      else if (key == "aggregation")
        settings.aggregates = !is_second_choice(value, {"on", "off"});
      else if (key == "d2d_gbps")
        settings.d2d_gbps = parse_d2d_gbps(value);
      else if (key == "itlv_granularity")
        settings.itlv_granularity = parse_granularity(value);
      else
        throw InputError("unknown key; " + suggest(key, keys));
    } catch (const InputError& error) {
      throw InputError(fmt::format("routing.settings: {}: {}", quote(key), error.what()));
    }
  }
  if (!settings.aggregates && (routing.spray || settings.itlv_granularity))
    throw InputError(
        "routing.settings: without aggregation nothing is interleaved; set spray to false and "
        "remove itlv_granularity");
  return settings;
}

}  // namespace

Wiring::Wiring(const Topology& topology)
    : topology_(topology),
      settings_(read_settings(topology.data().routing)),
      places_(topology.node_count(), {no_cluster, 0}) {
  place_chips();
  for (ChipCluster& cluster : clusters_)
    for (Chip& member : cluster.chips) read_ports(member);
  for (ChipCluster& cluster : clusters_) check_l1(cluster);
  place_switches();
  if (is_flat()) return;
  if (settings_.dmap)
    throw InputError("routing.settings: DMAP works on the single-layer clos only; use cmap");
  for (const ChipCluster& cluster : clusters_) {
    if (cluster.chips.size() > max_table_entries)
      fail_at_node(topology.node(cluster.chips.back().node),
                   fmt::format("its cluster has {} chips, and at most {} fit; split the cluster",
                               cluster.chips.size(), max_table_entries));
    for (const Chip& member : cluster.chips)
      if (!topology.forwards(member.node))
        fail_at_node(topology.node(member.node),
                     "chips forward in every form but the single-layer clos; set forwards to true");
  }
}

void Wiring::place_chips() {
  std::map<std::pair<std::uint32_t, std::uint32_t>, NodeId> by_place;
  for (const NodeId id : topology_.endpoints()) {
    const Node& node = topology_.node(id);
    if (node.coordinates.size() != 2 || node.coordinates[0] < 0 || node.coordinates[1] < 0)
      fail_at_node(node,
                   "cle routing needs the coordinates [cluster, index] on each chip; add them");
    places_[id] = {node.coordinates[0], node.coordinates[1]};
    if (const auto [other, fresh] = by_place.emplace(places_[id], id); !fresh)
      fail_at_node(node, fmt::format("{} has the same coordinates, hence MAC id; change one",
                                     quote(topology_.node(other->second).name)));
  }
  if (by_place.empty()) throw InputError("cle routing needs at least one chip; add an endpoint");
  std::size_t largest = 0;
  for (const auto& [place, id] : by_place) {
    if (place.first == clusters_.size()) clusters_.emplace_back();
    if (place.first >= clusters_.size() || place.second != clusters_.back().chips.size())
      fail_at_node(
          topology_.node(id),
          "its coordinates leave a gap; number clusters, and the chips in each, from 0 up");
    clusters_.back().chips.push_back({id, place.first, place.second});
    largest = std::max(largest, clusters_.back().chips.size());
  }
  mac_layout_ = MacLayout::fit(clusters_.size(), largest, settings_.dmap);
}

void Wiring::read_ports(Chip& chip) {
  const Node& node = topology_.node(chip.node);
  const auto arcs = topology_.arcs_from(chip.node);
  if (arcs.size() > port_count)
    fail_at_node(node, fmt::format("it has {} links, and a chip has {} ports; remove {}",
                                   arcs.size(), port_count, arcs.size() - port_count));
  for (const ArcId arc : arcs) {
    const Link& link = topology_.link(link_of(arc));
    const std::string& name = topology_.head_port(opposite(arc));
    const auto number = parse_integer(name);
    if (!number || *number < 0 || *number >= port_count)
      fail_at_link(
          link,
          fmt::format(
              "the port of {} is {}; name a chip's C2C ports 0 to {}, and leave out its PCIe link",
              quote(node.name), quote(name), port_count - 1));
    const auto port = static_cast<std::uint32_t>(*number);
    if ((chip.l1_ports | chip.l2_ports)[port])
      fail_at_link(link, fmt::format("port {} of {} holds another link too; use a free port", port,
                                     quote(node.name)));
    if (const PlaneId plane = settings_.dmap ? port / ports_per_die : 0; link.plane != plane)
      fail_at_link(link,
                   fmt::format("its plane must be {}: the die under DMAP, and else 0", plane));
    const bool is_l2 = link.role == l2_role;
    if (is_l2 && topology_.is_endpoint(topology_.head(arc)))
      fail_at_link(link, "L2 runs through switches only; lead this link to a switch");
    chip.arcs[port] = arc;
    (is_l2 ? chip.l2_ports : chip.l1_ports).set(port);
    has_l2_ = has_l2_ || is_l2;
  }
}

void Wiring::check_l1(ChipCluster& cluster) const {
  bool direct = false;
  for (const Chip& member : cluster.chips) {
    for (const std::uint32_t port : port_numbers(member.l1_ports)) {
      const bool to_chip = topology_.is_endpoint(neighbour(member, port));
      (to_chip ? direct : cluster.switched) = true;
      if (direct && cluster.switched)
        fail_at_link(topology_.link(link_of(member.arcs[port])),
                     "a cluster's L1 is either direct or switched, and this one mixes the two; "
                     "rewire it, or give links to L2 switches the role l2");
      if (to_chip) check_direct_link(member, port);
    }
  }
}

void Wiring::check_direct_link(const Chip& from, std::uint32_t port) const {
  const Link& link = topology_.link(link_of(from.arcs[port]));
  const NodeId other = neighbour(from, port);
  // Dynamic set-up survives such a miswired cable: its filter drops all that comes over it.
  if (chip(other).cluster != from.cluster && !settings_.dynamic)
    fail_at_link(link, "it joins two clusters, which only L2 switches may do; remove it");
  if (const std::size_t count = ports_towards(from, other).count(); count > max_entry_ports)
    fail_at_link(link, fmt::format("{} links join its two chips, and a table entry holds {} ports; "
                                   "remove {}",
                                   count, max_entry_ports, count - max_entry_ports));
}

void Wiring::place_switches() {
  DisjointSets networks(topology_.node_count());
  for (const Link& link : topology_.data().links) {
    if (topology_.is_endpoint(link.a) || topology_.is_endpoint(link.b)) continue;
    networks.join(link.a, link.b);
    has_switch_networks_ = true;
  }
  std::map<NodeId, std::uint32_t> served;
  for (ArcId arc = 0; arc < topology_.arc_count(); ++arc) {
    const NodeId from = topology_.tail(arc);
    const NodeId to = topology_.head(arc);
    if (!topology_.is_endpoint(from) || topology_.is_endpoint(to)) continue;
    const std::uint32_t cluster =
        topology_.link(link_of(arc)).role == l2_role ? no_cluster : chip(from).cluster;
    if (served.try_emplace(networks.find(to), cluster).first->second != cluster)
      fail_at_node(topology_.node(to),
                   "a switch serves either L2 or the L1 of one cluster, as do those linked to it; "
                   "check the links' roles");
  }
  for (NodeId id = 0; id < topology_.node_count(); ++id)
    if (const auto found = served.find(networks.find(id)); found != served.end())
      places_[id].first = found->second;
}

std::optional<std::uint32_t> Wiring::cluster_of_switch(NodeId id) const {
  if (places_[id].first == no_cluster) return std::nullopt;
  return places_[id].first;
}

PortSet Wiring::ports_towards(const Chip& from, NodeId other) const {
  const PortSet wired = from.l1_ports | from.l2_ports;
  PortSet ports;
  for (std::uint32_t port = 0; port < port_count; ++port)
    ports[port] = wired[port] && neighbour(from, port) == other;
  return ports;
}

}  // namespace fabricscope::sg2262
