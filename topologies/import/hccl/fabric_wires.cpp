#include "topologies/import/hccl/fabric_wires.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"

namespace fabricscope::hccl {
namespace {

/// HCCL asks the NPU which of the two UB transports an EID has. The files do not say, so an edge
/// that states the layer decides, and otherwise HCCL's own preference.
std::optional<std::string_view> transport_of(const std::vector<Wire>& matches) {
  for (const bool needs_layer : {true, false})
    for (const std::string_view transport : {"UB_CTP", "UB_TP"})
      for (const Wire& wire : matches)
        if (wire.edge->carries(transport) && (!needs_layer || wire.edge->stated_layers[wire.layer]))
          return transport;
  return std::nullopt;
}

/// Edges that differ only in their topo instance give one link, which takes the lowest.
void merge_topo_instances(std::vector<Wire>& matches) {
  const auto shape = [](const Wire& wire) {
    const Edge& edge = *wire.edge;
    return std::tie(edge.a_ports, edge.protocols, edge.position, edge.topo_type);
  };
  std::vector<Wire> merged;
  for (Wire& wire : matches) {
    const auto twin = std::ranges::find(merged, shape(wire), shape);
    if (twin == merged.end())
      merged.push_back(std::move(wire));
    else if (wire.edge->topo_instance < twin->edge->topo_instance)
      twin->edge = wire.edge;
  }
  matches = std::move(merged);
}

std::vector<Wire> wires_of_address(const Site& site, std::uint32_t local_id, const Level& level,
                                   const RankAddress& address) {
  std::vector<Wire> matches;
  for (const Edge* edge : site.edges[local_id]) {
    if (edge->local_b) continue;
    if (Ports held = common_ports(address.ports, edge->a_ports); !held.empty())
      matches.push_back({edge, level.layer, {site.node(local_id), std::move(held), &address}});
  }
  if (level.layer == 0 || matches.empty()) return matches;
  if (address.value.type == AddressType::eid) {
    if (const auto transport = transport_of(matches))
      std::erase_if(matches, [&](const Wire& wire) { return !wire.edge->carries(*transport); });
    else
      site.warnings.add("EID off UB",
                        site.table.place(*site.seats[local_id], &level, &address) +
                            ": above layer 0, HCCL links an EID only over UB_CTP or UB_TP, and no "
                            "edge on its ports has either; the link is kept");
  }
  merge_topo_instances(matches);
  return matches;
}

/// In a CLOS instance, HCCL's paths take only a rank's last link to each fabric.
void keep_last_on_path(const Site& site, const Rank& rank, const Level& level,
                       std::vector<Wire>& own) {
  for (std::size_t i = own.size(); i-- > 0;) {
    Wire& wire = own[i];
    const auto last = std::find_if(own.rbegin(), own.rend(), [&](const Wire& other) {
      return other.a.address->plane == wire.a.address->plane;
    });
    if (&*last == &wire) continue;
    const std::string place = site.table.place(rank, &level, wire.a.address);
    if (wire.a.address == last->a.address && std::ranges::includes(last->a.ports, wire.a.ports)) {
      site.warnings.add(
          "duplicate link",
          fmt::format("{}: edge_list[{}] and edge_list[{}] of {} both hold its "
                      "ports; HCCL takes the second, so dropped the duplicate link",
                      place, wire.edge->index, last->edge->index, site.server.file_name));
      own.erase(own.begin() + static_cast<std::ptrdiff_t>(i));
      continue;
    }
    wire.is_on_path = false;
    site.warnings.add(
        "unused link",
        fmt::format("{}: the link on port {} lies on no path, since HCCL takes only "
                    "a rank's last link to CLOS plane {}; give each port group an "
                    "address and a plane_id of its own",
                    place, quote(join(wire.a.ports, ",")), quote(wire.a.address->plane)));
  }
}

}  // namespace

void add_fabric_wires(const Site& site, std::uint32_t local_id, const Level& level,
                      std::vector<Wire>& wires) {
  std::vector<Wire> own;
  for (const RankAddress& address : level.addresses)
    if (address.is_assigned())
      std::ranges::move(wires_of_address(site, local_id, level, address), std::back_inserter(own));
  if (level.type == NetType::clos) {
    // HCCL makes them edge by edge on layer 0, and address by address above it.
    if (level.layer == 0)
      std::ranges::stable_sort(own, {}, [](const Wire& wire) { return wire.edge->index; });
    keep_last_on_path(site, *site.seats[local_id], level, own);
  }
  std::ranges::move(own, std::back_inserter(wires));
}

}  // namespace fabricscope::hccl
