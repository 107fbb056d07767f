#include "topologies/import/hccl/wiring.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/sort_unique.h"
#include "model/basics/text.h"
#include "topologies/import/hccl/detours.h"
#include "topologies/import/hccl/fabric_wires.h"
#include "topologies/import/hccl/spare.h"

namespace fabricscope::hccl {
namespace {

/// HCCL goes by an edge's first protocol, in an order in which only UBOE and UB_RTP follow PCIE.
bool is_pcie(const Edge& edge) {
  return edge.carries("PCIE") && std::ranges::all_of(edge.protocols, [](const std::string& name) {
           return name == "PCIE" || name == "UBOE" || name == "UB_RTP" || name == "UBG";
         });
}

/// An end for each address that holds some of the edge's ports.
std::vector<PeerEnd> direct_ends(const Site& site, const Edge& edge, std::uint32_t local_id,
                                 std::uint32_t layer) {
  const NodeId node = site.node(local_id);
  if (layer == 0 && is_pcie(edge)) return {{node, {std::string(host_port_name)}}};
  std::vector<PeerEnd> ends;
  for (const RankAddress& address : site.seats[local_id]->level(layer)->addresses) {
    Ports held = common_ports(address.ports, edge.ports_at(local_id));
    if (held.empty()) continue;
    const auto same = std::ranges::find_if(
        ends, [&](const PeerEnd& end) { return end.address->value == address.value; });
    if (same == ends.end()) {
      ends.push_back({node, std::move(held), &address});
    } else {
      same->ports.insert(same->ports.end(), held.begin(), held.end());
      sort_unique(same->ports);
    }
  }
  return ends;
}

/// Why a PEER2PEER edge between two ranks gives no link.
std::string cause_of_no_link(const Site& site, const Edge& edge, std::uint32_t local_b) {
  if (site.seats[local_b]->level(0)->type == NetType::clos)
    return "HCCL uses no direct link where layer 0 is CLOS; write TOPO_FILE_DESC";
  const std::uint32_t bare =
      direct_ends(site, edge, edge.local_a, 0).empty() ? edge.local_a : local_b;
  return fmt::format("rank {} has no layer-0 address on port {}; give it one", site.seats[bare]->id,
                     quote(join(edge.ports_at(bare), ",")));
}

void add_direct_wires(const Site& site, const Edge& edge, std::uint32_t local_b,
                      std::vector<Wire>& wires) {
  const Rank& first = *site.seats[edge.local_a];
  const Rank& second = *site.seats[local_b];
  const std::size_t count_before = wires.size();
  for (const Level& level : first.levels) {
    const Level* far_level = second.level(level.layer);
    if (level.type == NetType::clos || far_level == nullptr ||
        far_level->instance != level.instance)
      continue;
    const std::vector<PeerEnd> far_ends = direct_ends(site, edge, local_b, level.layer);
    for (const PeerEnd& a : direct_ends(site, edge, edge.local_a, level.layer))
      for (const PeerEnd& b : far_ends) wires.push_back({&edge, level.layer, a, b});
  }
  if (wires.size() == count_before)
    site.warnings.add(
        "lost direct link",
        fmt::format("{} gives no link between ranks {} and {}: {}", site.server.place(edge),
                    first.id, second.id, cause_of_no_link(site, edge, local_b)));
}

void check_ports(const Site& site, std::uint32_t local_id, const Level& level) {
  const Rank& rank = *site.seats[local_id];
  for (const RankAddress& address : level.addresses) {
    for (const std::string& port : address.ports) {
      const auto has_port = [&](const Edge* edge) { return holds(edge->ports_at(local_id), port); };
      const auto can_link = [&](const Edge* edge) {
        return has_port(edge) &&
               (!edge->local_b || level.layer == 0 || level.type != NetType::clos);
      };
      if (std::ranges::any_of(site.edges[local_id], can_link)) continue;
      const bool is_direct = std::ranges::any_of(site.edges[local_id], has_port);
      site.warnings.add(
          is_direct ? "direct port" : "unknown port",
          fmt::format("{}: port {} matches no {}edge of local_id {} in {}, so it gives no link; {}",
                      site.table.place(rank, &level, &address), quote(port),
                      is_direct ? "PEER2NET " : "", local_id, site.server.file_name,
                      is_direct ? "HCCL makes direct links on layer 0 only"
                                : "correct it in one of the files"));
    }
  }
}

/// A rank that leaves a whole layer out has no use for that layer's edges, and gets no warning.
void check_fabric_edges(const Site& site, std::uint32_t local_id) {
  const Rank& rank = *site.seats[local_id];
  for (const Edge* edge : site.edges[local_id]) {
    if (edge->local_b) continue;
    bool is_expected = false;
    bool is_held = false;
    for (const Level& level : rank.levels) {
      is_expected |= edge->stated_layers[level.layer];
      for (const RankAddress& address : level.addresses)
        is_held = is_held || !common_ports(address.ports, edge->a_ports).empty();
    }
    if (is_expected && !is_held)
      site.warnings.add(
          "lost fabric link",
          fmt::format("{} gives no link: rank {} has no address on port {}; give it "
                      "one if the port is cabled",
                      site.server.place(*edge), rank.id, quote(join(edge->a_ports, ","))));
  }
}

void mark_twins(std::vector<Wire>& wires) {
  using Side = std::pair<NodeId, const RankAddress*>;
  std::vector<std::pair<std::tuple<Side, Side, std::size_t>, Wire*>> looks;
  for (Wire& wire : wires) {
    if (!wire.is_on_path || wire.a.address == nullptr) continue;
    const Side a(wire.a.node, wire.a.address);
    const Side b = wire.b ? Side(wire.b->node, wire.b->address) : a;
    looks.push_back({{std::min(a, b), std::max(a, b), wire.b ? 0 : wire.a.ports.size()}, &wire});
  }
  std::ranges::sort(looks);
  for (std::size_t i = 1; i < looks.size(); ++i)
    if (looks[i].first == looks[i - 1].first)
      looks[i].second->has_twin = looks[i - 1].second->has_twin = true;
}

}  // namespace

std::vector<Wire> wire_site(const Site& site) {
  std::vector<Wire> wires = spare_wires(site);
  // A spare that stands in through the backup planes has no other link on layer 0.
  const bool spare_stands_in = !wires.empty();
  for (const std::uint32_t local_id : site.server.local_ids) {
    if (site.seats[local_id] == nullptr) continue;
    for (const Level& level : site.seats[local_id]->levels) {
      check_ports(site, local_id, level);
      if (!spare_stands_in || local_id != spare_local_id || level.layer > 0)
        add_fabric_wires(site, local_id, level, wires);
    }
    check_fabric_edges(site, local_id);
  }
  for (const Edge& edge : site.server.edges) {
    if (!edge.local_b || site.seats[edge.local_a] == nullptr ||
        site.seats[*edge.local_b] == nullptr)
      continue;
    if (spare_stands_in && std::max(edge.local_a, *edge.local_b) == spare_local_id)
      site.warnings.add("spare's edge",
                        site.server.place(edge) +
                            " gives no link: HCCL joins a spare through the backup planes only");
    else
      add_direct_wires(site, edge, *edge.local_b, wires);
  }
  std::ranges::stable_sort(wires, {}, [](const Wire& wire) { return wire.edge->index; });
  if (site.table.has_detours) add_detours(site, wires);
  mark_twins(wires);
  return wires;
}

}  // namespace fabricscope::hccl
