#include "topologies/sg2262/cle.h"

#include <fmt/core.h>

#include <bit>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::sg2262 {
namespace {

constexpr std::string_view relay_attribute = "cle.l2_sw_cap_port";
constexpr std::string_view table_attribute_prefix = "cle.table.";

/// Independent links have a slot each, of which the sender picks one.
Itlv slots_for(PortSet ports, const Settings& settings) {
  if (settings.aggregates) return {ports, settings.itlv_granularity};
  return {ports, static_cast<std::uint32_t>(ports.count())};
}

Cle program_ports(const Wiring& wiring, const Chip& chip, const ChipView& view) {
  const auto itlv = [&](PortSet ports) {
    return slots_for(ports & view.live_ports, wiring.settings());
  };
  Cle cle{
      .mac_layout = wiring.mac_layout(), .cluster = chip.cluster, .l2_itlv = itlv(chip.l2_ports)};
  cle.l2_port_exist = cle.l2_itlv.ports.any();
  if (wiring.settings().dmap) {
    const PortSet first_die((1U << ports_per_die) - 1);
    cle.l1_itlv = {itlv(chip.l1_ports & first_die), itlv(chip.l1_ports & ~first_die)};
  } else if (wiring.clusters()[chip.cluster].switched) {
    cle.l1_itlv = {itlv(chip.l1_ports)};
  } else {
    for (const Peer& peer : view.peers) {
      Itlv& entry = cle.table.emplace_back();
      if (peer.ports.none()) continue;
      const auto lowest = static_cast<std::uint32_t>(std::countr_zero(peer.ports.to_ulong()));
      entry = itlv(wiring.ports_towards(chip, wiring.neighbour(chip, lowest)));
    }
  }
  return cle;
}

void deal_relays(const ChipCluster& cluster, const std::vector<ChipView>& views,
                 std::vector<Cle>& cles) {
  std::vector<std::uint32_t> client_counts(cluster.chips.size());
  for (const Chip& chip : cluster.chips) {
    if (cles[chip.node].l2_port_exist) continue;
    const std::vector<Peer>& peers = views[chip.node].peers;
    const auto cost = [&](std::uint32_t index) {
      return std::pair(peers[index].hops, client_counts[index]);
    };
    std::optional<std::uint32_t>& relay = cles[chip.node].l2_sw_cap_port;
    for (std::uint32_t index = 0; index < peers.size(); ++index) {
      if (peers[index].hops == Peer::unheard || !cles[cluster.chips[index].node].l2_port_exist)
        continue;
      if (!relay || cost(index) < cost(*relay)) relay = index;
    }
    if (relay) ++client_counts[*relay];
  }
}

const Chip& cluster_mate(const Wiring& wiring, const Chip& chip, std::string_view name) {
  const Chip& mate = wiring.chip(wiring.topology().endpoint_named(name));
  if (mate.cluster != chip.cluster || mate.node == chip.node)
    throw InputError(quote(name) + " is not another chip of this cluster; name one that is");
  return mate;
}

PortSet read_entry_ports(const Chip& chip, std::string_view text) {
  PortSet ports;
  for (const std::string_view piece : split(text, ',')) {
    const auto port = parse_integer(trim(piece));
    if (!port || *port < 0 || *port >= port_count || !chip.l1_ports[*port])
      throw InputError(fmt::format("{} is not an L1 port; this chip has {}", quote(piece),
                                   ports_text(chip.l1_ports)));
    ports.set(*port);
  }
  if (ports.count() > max_entry_ports)
    throw InputError(
        fmt::format("{} ports are more than the {} that a table entry holds; drop some",
                    ports.count(), max_entry_ports));
  return ports;
}

void apply_attribute(const Wiring& wiring, const Chip& chip, std::string_view key,
                     std::string_view value, Cle& cle) {
  if (wiring.settings().dynamic)
    throw InputError("dynamic set-up programs the CLE by itself; set setup to static");
  if (key == relay_attribute) {
    const Chip& relay = cluster_mate(wiring, chip, value);
    if (cle.l2_port_exist)
      throw InputError("this chip has an L2 link and needs no relay; remove it");
    if (relay.l2_ports.none())
      throw InputError(quote(value) + " has no L2 link; name one that has");
    cle.l2_sw_cap_port = relay.index;
  } else if (key.starts_with(table_attribute_prefix)) {
    if (cle.table.empty()) throw InputError("this chip's L1 is in itlv mode and reads no table");
    cle.table[cluster_mate(wiring, chip, key.substr(table_attribute_prefix.size())).index] =
        slots_for(read_entry_ports(chip, value), wiring.settings());
  } else {
    throw InputError(
        fmt::format("unknown register; use {} or {}CHIP", relay_attribute, table_attribute_prefix));
  }
}

void apply_attributes(const Wiring& wiring, const Chip& chip, Cle& cle) {
  const Node& node = wiring.topology().node(chip.node);
  for (const auto& [key, value] : node.attributes) {
    try {
      if (key.starts_with("cle.")) apply_attribute(wiring, chip, key, value, cle);
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("node {}: attribute {}: {}", quote(node.name), quote(key), error.what()));
    }
  }
}

}  // namespace

Cle::Decision Cle::decide(MacId target, std::uint32_t die) const {
  static const Itlv no_route;
  const auto on_l1 = [&](std::uint32_t index) -> const Itlv& {
    return table.empty() ? l1_itlv[die] : table[index];
  };
  if (mac_layout.cluster_of(target) == cluster)
    return {table.empty() ? Rule::l1_itlv : Rule::l1_table, on_l1(mac_layout.index_of(target))};
  if (l2_port_exist) return {Rule::l2_itlv, l2_itlv};
  return {Rule::l2_relay, l2_sw_cap_port ? on_l1(*l2_sw_cap_port) : no_route};
}

std::vector<Cle> program_cles(const Wiring& wiring, const std::vector<ChipView>& views) {
  std::vector<Cle> cles(views.size());
  for (const ChipCluster& cluster : wiring.clusters()) {
    for (const Chip& chip : cluster.chips)
      cles[chip.node] = program_ports(wiring, chip, views[chip.node]);
    deal_relays(cluster, views, cles);
    for (const Chip& chip : cluster.chips) apply_attributes(wiring, chip, cles[chip.node]);
  }
  return cles;
}

}  // namespace fabricscope::sg2262
