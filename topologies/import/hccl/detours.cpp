#include "topologies/import/hccl/detours.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"

namespace fabricscope::hccl {
namespace {

/// The local ids through which `src` sends to `dst`. Two neighbours (0 and 1, 2 and 3, ...) divide
/// their line into even and odd places, and two that are four apart into its halves.
std::vector<std::uint32_t> relays_between(std::uint32_t src, std::uint32_t dst) {
  const bool in_row = src / row_length == dst / row_length;
  if (!in_row && src % row_length != dst % row_length) return {};
  const std::uint32_t from = in_row ? src % row_length : src / row_length;
  const std::uint32_t to = in_row ? dst % row_length : dst / row_length;
  const std::uint32_t side_bit = from ^ to;
  if (side_bit != 1 && side_bit != row_length / 2) return {};
  std::vector<std::uint32_t> relays;
  // HCCL steps by one local id a place, in a column too.
  for (std::uint32_t place = 0; place < row_length; ++place)
    if (place != from && (place & side_bit) == (from & side_bit))
      relays.push_back(src - from + place);
  return relays;
}

void add_detours_through(const Site& site, std::uint32_t src, std::uint32_t relay,
                         std::uint32_t dst, std::vector<Wire>& wires) {
  for (const Edge* first : site.edges_between(src, relay)) {
    for (const Edge* second : site.edges_between(dst, relay)) {
      const Ports& out = first->ports_at(src);
      const Ports& in = second->ports_at(dst);
      const auto is_shared = [&](const std::string& name) { return second->carries(name); };
      if (out.size() != 1 || in.size() != 1 || std::ranges::none_of(first->protocols, is_shared))
        continue;
      const auto a = site.end_at(src, out.front());
      const auto b = site.end_at(dst, in.front());
      if (a && b) wires.push_back({.edge = first, .a = *a, .b = b, .second_edge = second});
    }
  }
}

}  // namespace

void add_detours(const Site& site, std::vector<Wire>& wires) {
  std::vector<std::uint32_t> seated;
  for (std::uint32_t local_id = 0; local_id < site.seats.size(); ++local_id)
    if (site.seats[local_id] != nullptr) seated.push_back(local_id);
  const Level& server = *site.seats[seated.front()]->level(0);
  const std::size_t count_before = wires.size();
  if (seated.size() == 2 && server.type == NetType::topo_file)
    for (const auto& [src, dst] :
         {std::pair(seated[0], seated[1]), std::pair(seated[1], seated[0])})
      for (const std::uint32_t relay : relays_between(src, dst))
        add_detours_through(site, src, relay, dst, wires);
  if (wires.size() == count_before)
    site.warnings.add("no detour",
                      fmt::format("{}: detour: instance {} gets none; HCCL makes detours for a "
                                  "server of two ranks, such as 0 and 1 or 0 and 4, that have "
                                  "addresses on their edges to idle NPUs",
                                  site.table.file_name, quote(server.instance)));
}

}  // namespace fabricscope::hccl
