#include "topologies/import/hccl/spare.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>

#include "model/basics/text.h"

namespace fabricscope::hccl {
namespace {

/// Backup planes are the PEER2NET edges of topo instances 0 to 3: one for each half of the failed
/// NPU's row, then of its column. The spare has a port on each for every NPU of that half.
constexpr std::uint32_t backup_plane_count = 4;
constexpr std::uint32_t half_row = row_length / 2;

class SpareWiring {
 public:
  SpareWiring(const Site& site, std::uint32_t replaced) : site_(site), replaced_(replaced) {}

  std::vector<Wire> wires() {
    std::vector<Wire> wires;
    for (std::uint32_t local_id = 0; local_id < spare_local_id; ++local_id) {
      if (!is_neighbour(local_id)) continue;
      auto wire = wire_to(local_id);
      if (!wire) {
        site_.warnings.add("backup plane",
                           fmt::format("{}: HCCL would refuse this spare NPU: {}; it keeps its own "
                                       "edges",
                                       site_.table.place(*site_.seats[spare_local_id]), lack_));
        return {};
      }
      wires.push_back(*std::move(wire));
    }
    return wires;
  }

 private:
  bool shares_row(std::uint32_t local_id) const {
    return local_id / row_length == replaced_ / row_length;
  }

  bool is_neighbour(std::uint32_t local_id) const {
    if (site_.seats[local_id] == nullptr ||
        (!shares_row(local_id) && local_id % row_length != replaced_ % row_length))
      return false;
    return std::ranges::any_of(site_.edges_between(local_id, replaced_),
                               [&](const Edge* edge) { return is_addressed(local_id, *edge); });
  }

  bool is_addressed(std::uint32_t local_id, const Edge& edge) const {
    return std::ranges::any_of(edge.ports_at(local_id), [&](const std::string& port) {
      return site_.end_at(local_id, port).has_value();
    });
  }

  std::optional<Wire> wire_to(std::uint32_t neighbour) {
    const bool in_row = shares_row(neighbour);
    const std::uint32_t position = in_row ? neighbour % row_length : neighbour / row_length;
    const std::uint32_t plane = (in_row ? 0 : 2) + position / half_row;
    const Edge* own = backup_edge(spare_local_id, plane, nullptr);
    const Edge* far = own != nullptr ? backup_edge(neighbour, plane, own) : nullptr;
    if (far == nullptr) return std::nullopt;
    const std::string& port = own->a_ports[position % half_row];
    auto own_end = site_.end_at(spare_local_id, port);
    auto far_end = site_.end_at(neighbour, far->a_ports.front());
    if (own_end && far_end) return Wire{own, 0, *std::move(far_end), std::move(own_end)};
    lack_ = fmt::format("it has no layer-0 address on port {}, which leads to rank {}", quote(port),
                        site_.seats[neighbour]->id);
    return std::nullopt;
  }

  /// A neighbour's edge has one port, and the protocols of the spare's edge.
  const Edge* backup_edge(std::uint32_t local_id, std::uint32_t plane, const Edge* spare_edge) {
    const std::uint32_t port_count = spare_edge != nullptr ? 1 : half_row;
    std::bitset<backup_plane_count> planes;
    std::vector<const Edge*> found;
    for (const Edge* edge : site_.edges[local_id]) {
      if (edge->local_b || edge->a_ports.size() != port_count ||
          edge->topo_instance >= backup_plane_count ||
          (spare_edge != nullptr && edge->protocols != spare_edge->protocols))
        continue;
      planes.set(edge->topo_instance);
      if (edge->topo_instance == plane && is_addressed(local_id, *edge)) found.push_back(edge);
    }
    if (planes.all() && found.size() == 1) return found.front();
    lack_ = planes.all()
                ? fmt::format(
                      "rank {} needs layer-0 addresses on one edge of topo_instance_id {}, "
                      "and has them on {}",
                      site_.seats[local_id]->id, plane, found.size())
                : fmt::format(
                      "in {}, local_id {} needs a PEER2NET edge of {} for each "
                      "topo_instance_id from 0 to 3",
                      site_.server.file_name, local_id, count_of(port_count, "port"));
    return nullptr;
  }

  const Site& site_;
  std::uint32_t replaced_;
  /// What kept the last link from being made.
  std::string lack_;
};

}  // namespace

std::vector<Wire> spare_wires(const Site& site) {
  const Rank* spare = site.seats[spare_local_id];
  if (spare == nullptr || !spare->replaced_local_id || spare->level(0)->type == NetType::clos)
    return {};
  return SpareWiring(site, *spare->replaced_local_id).wires();
}

}  // namespace fabricscope::hccl
