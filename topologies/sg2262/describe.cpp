#include "topologies/sg2262/describe.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"
#include "model/io/json_writer.h"
#include "model/io/text_table.h"

namespace fabricscope::sg2262 {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

std::string itlv_text(const Itlv& itlv) {
  if (itlv.slots.size() <= 1 && itlv.ports.count() <= 1) return ports_text(itlv.ports);
  std::string text =
      fmt::format("{} in {}", ports_text(itlv.ports), count_of(itlv.slots.size(), "slot"));
  if (itlv.slots.size() % itlv.ports.count() == 0) return text;
  std::vector<std::string> shares;
  for (const std::uint32_t port : port_numbers(itlv.ports))
    shares.push_back(std::to_string(std::count(itlv.slots.begin(), itlv.slots.end(), port)));
  return text + " (" + join(shares, "+") + ")";
}

void write_itlv(JsonWriter& json, const Itlv& itlv) {
  json.field("ports", port_numbers(itlv.ports));
  json.field("slots", itlv.slots);
}

/// One chip, for printing.
class ChipSheet {
 public:
  ChipSheet(const ClePaths& paths, NodeId id)
      : paths_(paths),
        wiring_(paths.wiring()),
        topology_(wiring_.topology()),
        chip_(wiring_.chip(id)),
        cle_(paths.cle(id)) {}

  std::string text() const {
    const MacLayout& layout = cle_.mac_layout;
    std::string text =
        fmt::format("{}: chip {} of cluster {}, {}, {} set-up\n\n", name(chip_.node), chip_.index,
                    chip_.cluster, wiring_.settings().dmap ? "DMAP" : "CMAP", setup());
    TextRows registers{{"register", "value"}};
    for (const MacId id : mac_ids())
      registers.push_back({"MAC id", fmt::format("0x{:03x} (bits: {} L2, {} L1, {} die)", id,
                                                 layout.l2_bits, layout.l1_bits, layout.die_bits)});
    if (!cle_.table.empty()) registers.push_back({"L1 mode", "lookup table"});
    for (const Itlv& itlv : cle_.l1_itlv) registers.push_back({"L1 itlv", itlv_text(itlv)});
    registers.push_back({"L2_PORT_EXIST", cle_.l2_port_exist ? "true" : "false"});
    if (cle_.l2_port_exist) registers.push_back({"L2 itlv", itlv_text(cle_.l2_itlv)});
    registers.push_back({"L2_SW_CAP_PORT", relay().value_or("unused")});
    text += format_table(registers);
    if (!cle_.table.empty()) text += "\n" + format_table(table_rows());
    return text + "\n" + format_table(group_rows()) + "\n" + format_table(port_rows()) + "\n" +
           other_links_text() + broadcast_text();
  }

  void write(JsonWriter& json) const {
    json.field("chip", name(chip_.node));
    json.field("cluster", chip_.cluster);
    json.field("index", chip_.index);
    json.field("mapping", wiring_.settings().dmap ? "dmap" : "cmap");
    json.field("setup", setup());
    json.field("mac_ids", mac_ids());
    json.key("mac_id_bits").object([&] {
      json.field("l2", cle_.mac_layout.l2_bits);
      json.field("l1", cle_.mac_layout.l1_bits);
      json.field("die", cle_.mac_layout.die_bits);
    });
    json.field("l1_mode", cle_.table.empty() ? "itlv" : "table");
    json.key("l1_itlv").objects(cle_.l1_itlv, [&](const Itlv& itlv) { write_itlv(json, itlv); });
    json.key("table").objects(entries(), [&](const Chip* target) {
      json.field("index", target->index);
      json.field("chip", name(target->node));
      write_itlv(json, cle_.table[target->index]);
    });
    json.field("l2_port_exist", cle_.l2_port_exist);
    json.key("l2_itlv").object([&] { write_itlv(json, cle_.l2_itlv); });
    json.field("l2_sw_cap_port", relay());
    json.key("aggregation_groups").objects(groups(), [&](PortSet ports) {
      json.field("ports", port_numbers(ports));
      json.field("layer", layer(ports));
      json.field("rate_gbps", rate_gbps(ports));
    });
    json.field("aggregation", wiring_.settings().aggregates);
    json.field("d2d_gbps", wiring_.settings().d2d_gbps);
    json.field("pcie_lane_count", pcie_lane_count);
    write_ports(json);
  }

 private:
  const std::string& name(NodeId id) const { return topology_.node(id).name; }
  const Link& link(std::uint32_t port) const { return topology_.link(link_of(chip_.arcs[port])); }
  bool is_up(std::uint32_t port) const { return paths_.view(chip_.node).live_ports[port]; }
  const char* setup() const { return wiring_.settings().dynamic ? "dynamic" : "static"; }
  const char* layer(PortSet ports) const { return (ports & chip_.l2_ports).any() ? "L2" : "L1"; }
  std::vector<std::uint32_t> wired_ports() const {
    return port_numbers(chip_.l1_ports | chip_.l2_ports);
  }

  std::optional<std::string> relay() const {
    const auto id = paths_.relay_of(chip_.node);
    return id ? std::optional(name(*id)) : std::nullopt;
  }

  std::vector<MacId> mac_ids() const {
    std::vector<MacId> ids(paths_.plane_count());
    for (PlaneId die = 0; die < ids.size(); ++die) ids[die] = wiring_.mac_id(chip_, die);
    return ids;
  }

  /// The chips that the table has an entry for.
  std::vector<const Chip*> entries() const {
    std::vector<const Chip*> targets;
    for (std::uint32_t index = 0; index < cle_.table.size(); ++index)
      if (index != chip_.index) targets.push_back(&wiring_.clusters()[chip_.cluster].chips[index]);
    return targets;
  }

  std::vector<PortSet> groups() const {
    std::vector<PortSet> found;
    const auto add = [&](PortSet ports) {
      if (ports.any() && std::find(found.begin(), found.end(), ports) == found.end())
        found.push_back(ports);
    };
    if (!wiring_.settings().aggregates) {
      for (const std::uint32_t port : wired_ports())
        if (is_up(port)) add(PortSet().set(port));
      return found;
    }
    for (const Itlv& itlv : cle_.l1_itlv) add(itlv.ports);
    for (const Itlv& entry : cle_.table) add(entry.ports);
    add(cle_.l2_itlv.ports);
    return found;
  }

  double rate_gbps(PortSet ports) const {
    double total = 0;
    for (const std::uint32_t port : port_numbers(ports)) total += link(port).rate_gbps;
    return total;
  }

  TextRows table_rows() const {
    TextRows rows{{"entry", "target", "leaves by"}};
    for (const Chip* target : entries())
      rows.push_back({std::to_string(target->index), name(target->node),
                      itlv_text(cle_.table[target->index])});
    return rows;
  }

  TextRows group_rows() const {
    TextRows rows{{"aggregation group", "layer", "Gb/s"}};
    for (const PortSet ports : groups())
      rows.push_back({ports_text(ports), layer(ports), fmt::format("{:g}", rate_gbps(ports))});
    return rows;
  }

  TextRows port_rows() const {
    TextRows rows{{"port", "die", "layer", "to", "link"}};
    for (const std::uint32_t port : wired_ports())
      rows.push_back({std::to_string(port), std::to_string(port / ports_per_die),
                      layer(PortSet().set(port)), name(wiring_.neighbour(chip_, port)),
                      link(port).name + (is_up(port) ? "" : " (down)")});
    return rows;
  }

  std::string other_links_text() const {
    const Settings& settings = wiring_.settings();
    return fmt::format(
        "Die to die: {}; {} traffic crosses it.\nPCIe: x{} to the host; no traffic between chips "
        "crosses it.\n",
        settings.d2d_gbps ? fmt::format("{:g} Gb/s", *settings.d2d_gbps) : "taken to be ample",
        settings.dmap ? "no" : "half of each port's", pcie_lane_count);
  }

  bool hears_broadcast() const { return wiring_.settings().dynamic && !wiring_.is_flat(); }

  std::string broadcast_text() const {
    if (!hears_broadcast()) return "";
    const BroadcastCounts& counts = paths_.view(chip_.node).broadcast;
    return fmt::format(
        "\nMAC id broadcast: {} accepted; dropped {} that came late, {} of this chip and {} of "
        "other clusters\n",
        counts.accepted_count, counts.late_count, counts.own_count, counts.foreign_count);
  }

  void write_ports(JsonWriter& json) const {
    json.key("ports").objects(wired_ports(), [&](std::uint32_t port) {
      json.field("port", port);
      json.field("die", port / ports_per_die);
      json.field("layer", layer(PortSet().set(port)));
      json.field("to", name(wiring_.neighbour(chip_, port)));
      json.field("link", link(port).name);
      json.field("in_use", is_up(port));
    });
    if (!hears_broadcast()) return;
    const BroadcastCounts& counts = paths_.view(chip_.node).broadcast;
    json.key("broadcast").object([&] {
      json.field("accepted_count", counts.accepted_count);
      json.field("late_count", counts.late_count);
      json.field("own_count", counts.own_count);
      json.field("foreign_count", counts.foreign_count);
    });
  }

  const ClePaths& paths_;
  const Wiring& wiring_;
  const Topology& topology_;
  const Chip& chip_;
  const Cle& cle_;
};

std::string switch_reason(const ClePaths& paths, Place at, NodeId dst, PlaneId plane) {
  const Wiring& wiring = paths.wiring();
  const Topology& topology = wiring.topology();
  const std::string id = fmt::format("MAC id 0x{:03x}", wiring.mac_id(wiring.chip(dst), plane));
  std::vector<ArcId> arcs;
  paths.next_arcs(at, dst, plane, arcs);
  if (arcs.empty()) return "the switch has no way to " + id;
  const NodeId next = topology.head(arcs.front());
  if (next == dst) return "the switch has " + id + " on its own ports";
  if (!topology.is_endpoint(next)) return "on a shortest way through the switches for " + id;
  if (at >= topology.node_count() || wiring.cluster_of_switch(at))
    return fmt::format("{} is in another cluster: the frame is addressed to the relay {}", id,
                       topology.node(next).name);
  return fmt::format("{} has no link to this switch: it enters its cluster at {}", id,
                     topology.node(next).name);
}

}  // namespace

std::string cle_text(const ClePaths& paths, NodeId chip) { return ChipSheet(paths, chip).text(); }

std::string cle_json(const ClePaths& paths, NodeId chip) {
  return json_object([&](JsonWriter& json) { ChipSheet(paths, chip).write(json); });
}

std::string forwarding_reason(const ClePaths& paths, Place at, NodeId dst, PlaneId plane) {
  const Wiring& wiring = paths.wiring();
  if (at >= wiring.topology().node_count() || !wiring.topology().is_endpoint(at))
    return switch_reason(paths, at, dst, plane);
  const Chip& target = wiring.chip(dst);
  const Cle::Decision decision = paths.cle(at).decide(wiring.mac_id(target, plane), plane);
  const bool aggregates = wiring.settings().aggregates;
  const std::string ports = aggregates ? itlv_text(decision.itlv) : ports_text(decision.itlv.ports);
  const std::string over = (aggregates ? "itlv over " : "by independent ") + ports;
  if (decision.rule == Cle::Rule::l1_table)
    return fmt::format("same cluster: lookup table entry {} gives {}", target.index, ports);
  if (decision.rule == Cle::Rule::l1_itlv) return "same cluster: L1 " + over;
  if (decision.rule == Cle::Rule::l2_itlv)
    return "other cluster, L2_PORT_EXIST is true: L2 " + over;
  const auto relay = paths.relay_of(at);
  return fmt::format("other cluster, L2_PORT_EXIST is false: L2_SW_CAP_PORT names {}, by {}",
                     relay ? wiring.topology().node(*relay).name : "no chip", ports);
}

}  // namespace fabricscope::sg2262
