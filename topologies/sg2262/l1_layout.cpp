#include "topologies/sg2262/l1_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "model/basics/text.h"
#include "topologies/sg2262/chip.h"

namespace fabricscope::sg2262 {
namespace {

using generators::Dims;
using generators::Spec;

constexpr std::uint32_t max_cube_chips = 8;
constexpr std::uint32_t default_switch_links = 4;

std::uint32_t neighbours_along(std::uint32_t size) { return std::min(size - 1, 2U); }

/// The first `chip_count` places of a grid, with `links[axis]` links to each neighbour.
L1Layout grid_layout(std::uint32_t chip_count, const Dims& dims, const Dims& links, bool wrap) {
  L1Layout layout{chip_count};
  std::uint32_t stride = 1;
  for (std::size_t axis = 0; axis < dims.size(); stride *= dims[axis++]) {
    const std::uint32_t size = dims[axis];
    const std::uint32_t up_port = layout.l1_port_count;
    const std::uint32_t down_port = up_port + (size > 2 ? links[axis] : 0);
    layout.l1_port_count += neighbours_along(size) * links[axis];
    for (std::uint32_t chip = 0; chip < chip_count; ++chip) {
      const std::uint32_t position = chip / stride % size;
      const bool last = position + 1 == size;
      const std::uint32_t next = last ? chip - position * stride : chip + stride;
      if (next >= chip_count || (last && !(wrap && size > 2))) continue;
      for (std::uint32_t link = 0; link < links[axis]; ++link)
        layout.cables.push_back({chip, up_port + link, next, down_port + link});
    }
  }
  return layout;
}

L1Layout all2all_layout(std::uint32_t chip_count, std::uint32_t links) {
  L1Layout layout{chip_count, (chip_count - 1) * links};
  for (std::uint32_t a = 0; a < chip_count; ++a)
    for (std::uint32_t b = a + 1; b < chip_count; ++b)
      for (std::uint32_t link = 0; link < links; ++link)
        layout.cables.push_back({a, (b - 1) * links + link, b, a * links + link});
  return layout;
}

Dims cube_dims(const Spec& spec, std::uint32_t chip_count) {
  if (chip_count > max_cube_chips)
    spec.fail(fmt::format("a cube holds 2 x 2 x 2 = {} chips, not {}; use fewer or another form",
                          max_cube_chips, chip_count));
  return Dims(std::bit_width(chip_count - 1), 2);
}

Dims squarest_dims(std::uint32_t chip_count) {
  Dims dims{chip_count};
  for (std::uint32_t side = 2; side * side <= chip_count; ++side)
    if (chip_count % side == 0) dims = {chip_count / side, side};
  return dims;
}

std::uint32_t read_cluster_size(Spec& spec) {
  std::optional<std::uint32_t> implied;
  if (spec.has("l1_dims"))
    implied =
        static_cast<std::uint32_t>(std::min(generators::volume(spec.dims("l1_dims", 1, 3)), 1e9));
  const std::uint32_t size = spec.count("chips_per_cluster", 1, UINT32_MAX, implied);
  if (implied.value_or(size) != size)
    spec.fail(fmt::format("l1_dims {} holds {} chips, and chips_per_cluster is {}; make them agree",
                          spec.text("l1_dims"), *implied, size));
  if (size > max_table_entries)
    spec.fail(
        fmt::format("{} chips a cluster are more than the {} that L1 can route; use more "
                    "clusters of fewer chips",
                    size, max_table_entries));
  return size;
}

Dims read_l1_dims(Spec& spec, std::string_view kind, std::uint32_t chip_count) {
  if (kind == "torus" || kind == "mesh")
    return spec.dims("l1_dims", 1, 3, squarest_dims(chip_count));
  Dims dims = kind == "cube" ? cube_dims(spec, chip_count) : Dims{chip_count};
  if (spec.has("l1_dims") && (kind == "all2all" || spec.dims("l1_dims", 1, 3) != dims))
    spec.fail(fmt::format("l1_dims shapes a torus or a mesh; drop it, or change l1={}", kind));
  return dims;
}

void check_port_count(const Spec& spec, std::string_view user, std::uint32_t l1_port_count,
                      std::uint32_t l2_port_count, std::string_view remedy) {
  if (l1_port_count + l2_port_count <= port_count) return;
  const std::string with_l2 =
      l1_port_count > port_count
          ? ""
          : fmt::format(" + {} for L2 = {}", l2_port_count, l1_port_count + l2_port_count);
  spec.fail(fmt::format("{} needs {} ports{}, and a chip has {}; {}", user, l1_port_count, with_l2,
                        port_count, remedy));
}

void check_group_size(const Spec& spec, std::uint32_t link_count) {
  if (link_count > max_entry_ports)
    spec.fail(
        fmt::format("{} links to one neighbour are more than the {} ports that a lookup "
                    "table entry holds; use fewer",
                    link_count, max_entry_ports));
}

std::uint32_t read_l1_links(Spec& spec, std::uint32_t fallback, std::uint32_t l2_port_count) {
  const std::uint32_t links = spec.count("l1_links", std::min(fallback, 1U), 1 << 20, fallback);
  check_port_count(spec, fmt::format("l1_links={}", links), links, l2_port_count, "lower it");
  return links;
}

std::uint32_t read_links_per_neighbour(Spec& spec, std::uint32_t neighbour_count,
                                       std::uint32_t l2_port_count) {
  const std::uint32_t links = read_l1_links(spec, neighbour_count, l2_port_count);
  if (neighbour_count == 0) {
    if (links > 0) spec.fail("a cluster of one chip has no L1 neighbour; drop l1_links");
    return 0;
  }
  if (links % neighbour_count != 0)
    spec.fail(
        fmt::format("{} L1 ports do not divide among {} neighbours; make l1_links a multiple of {}",
                    links, neighbour_count, neighbour_count));
  check_group_size(spec, links / neighbour_count);
  return links / neighbour_count;
}

}  // namespace

std::vector<bool> L1Layout::spread_chips(std::uint32_t count) const {
  std::vector<bool> chosen(chip_count);
  std::vector<std::uint32_t> hops(chip_count, chip_count);
  for (std::uint32_t round = 0; round < count; ++round) {
    const auto furthest = std::max_element(hops.begin(), hops.end());
    chosen[furthest - hops.begin()] = true;
    *furthest = 0;
    for (std::uint32_t pass = 0; pass < chip_count; ++pass) {
      for (const Cable& cable : cables) {
        hops[cable.a] = std::min(hops[cable.a], hops[cable.b] + 1);
        hops[cable.b] = std::min(hops[cable.b], hops[cable.a] + 1);
      }
    }
  }
  return chosen;
}

L1Layout read_cube(Spec& spec) {
  const std::uint32_t chip_count = spec.count("chips", 2, UINT32_MAX, max_cube_chips);
  const Dims dims = cube_dims(spec, chip_count);
  Dims links = spec.dims("links_per_dim", 1, 3, {4, 2, 2});
  if (links.size() == 1) links.resize(dims.size(), links.front());
  if (links.size() < dims.size())
    spec.fail(fmt::format("{} chips span {} dimensions; give links_per_dim a number for each",
                          chip_count, dims.size()));
  std::uint32_t total = 0;
  std::vector<std::string> terms;
  for (const std::uint32_t count : links) {
    total += count;
    terms.push_back(std::to_string(count));
  }
  check_port_count(spec, "a cube of " + join(terms, " + ") + " links a chip", total, 0,
                   "lower links_per_dim");
  for (const std::uint32_t count : links) check_group_size(spec, count);
  return grid_layout(chip_count, dims, links, false);
}

L1Layout read_direct_l1(Spec& spec, std::uint32_t l2_port_count) {
  const std::string_view kind = spec.choice("l1", {"all2all", "torus", "ring", "mesh", "cube"});
  const std::uint32_t chip_count = read_cluster_size(spec);
  const Dims dims = read_l1_dims(spec, kind, chip_count);
  std::uint32_t neighbour_count = 0;
  for (const std::uint32_t size : dims)
    neighbour_count += kind == "all2all" ? size - 1 : neighbours_along(size);
  check_port_count(spec, fmt::format("{} of {} chips", kind, chip_count), neighbour_count,
                   l2_port_count, "use fewer chips a cluster, or l1=torus");
  const std::uint32_t links = read_links_per_neighbour(spec, neighbour_count, l2_port_count);
  if (kind == "all2all") return all2all_layout(chip_count, links);
  return grid_layout(chip_count, dims, Dims(dims.size(), links), kind != "mesh");
}

L1Layout read_switched_l1(Spec& spec, std::uint32_t l2_port_count) {
  const std::uint32_t chip_count = read_cluster_size(spec);
  return {chip_count, read_l1_links(spec, default_switch_links, l2_port_count), true};
}

}  // namespace fabricscope::sg2262
