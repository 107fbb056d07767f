#include "scenarios/discover/spec_guesses.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/basics/disjoint_sets.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// The counts of a topology's first plane.
struct PlaneCensus {
  explicit PlaneCensus(const Topology& topology) {
    std::map<PlaneId, std::size_t> link_counts;
    for (const Link& link : topology.data().links) ++link_counts[link.plane];
    plane = link_counts.begin()->first;
    plane_count = link_counts.size();
    endpoint_count = topology.endpoints().size();
    link_count = link_counts.begin()->second;
    for (NodeId id = 0; id < topology.node_count(); ++id) add_node(topology, id);
  }

  void add_node(const Topology& topology, NodeId id) {
    std::size_t port_count = 0;
    std::size_t down_count = 0;
    for (const ArcId arc : topology.arcs_from(id)) {
      port_count += topology.plane(arc) == plane;
      down_count += topology.plane(arc) == plane && topology.is_endpoint(topology.head(arc));
    }
    if (topology.is_endpoint(id)) {
      endpoint_port_count = std::max(endpoint_port_count, port_count);
      direct_end_count += down_count;
    } else if (port_count > 0) {
      ++(down_count > 0 ? leaf_count : upper_count);
      switch_port_count = std::max(switch_port_count, port_count);
      leaf_down_count = std::max(leaf_down_count, down_count);
      if (down_count > 0) leaf_up_count = std::max(leaf_up_count, port_count - down_count);
    }
  }

  PlaneId plane = 0;
  std::size_t plane_count = 0;
  std::size_t endpoint_count = 0;
  std::size_t link_count = 0;
  /// Twice the links between endpoints.
  std::size_t direct_end_count = 0;
  std::size_t leaf_count = 0;
  std::size_t upper_count = 0;
  /// The most of any one node.
  std::size_t endpoint_port_count = 0;
  std::size_t switch_port_count = 0;
  std::size_t leaf_down_count = 0;
  std::size_t leaf_up_count = 0;
};

std::string key_unless(std::string_view key, std::size_t value, std::size_t usual) {
  return value == usual ? "" : fmt::format(",{}={}", key, value);
}

struct ServerShape {
  std::size_t nic_count = 1;
  std::size_t rail_count = 1;
};

/// One NIC and no rails, unless all servers are alike.
ServerShape server_shape(const Topology& topology, const PlaneCensus& census) {
  std::map<std::string_view, std::multiset<NodeId>> leaves;
  for (const NodeId id : topology.endpoints())
    for (const ArcId arc : topology.arcs_from(id))
      if (topology.plane(arc) == census.plane)
        leaves[topology.node(id).server].insert(topology.head(arc));
  std::set<std::size_t> sizes;
  std::set<std::set<NodeId>> leaf_sets;
  for (const auto& [server, switches] : leaves) {
    sizes.insert(switches.size());
    leaf_sets.emplace(switches.begin(), switches.end());
  }
  if (leaves.contains("") || sizes.size() != 1) return {};
  const std::size_t rail_count = leaf_sets.begin()->size();
  return {*sizes.begin(), leaf_sets.size() * rail_count == census.leaf_count ? rail_count : 1};
}

/// The keys that describe the hosts of a Clos fabric, the fullest account first.
std::vector<std::string> host_keys(const ServerShape& servers, const PlaneCensus& census) {
  const std::string planes = key_unless("planes", census.plane_count, 1);
  if (servers.nic_count == 1) return {planes};
  const std::string keys = key_unless("rails", servers.rail_count, 1) +
                           key_unless("nics_per_server", servers.nic_count, servers.rail_count);
  std::vector<std::string> choices{planes + keys, planes};
  if (census.plane_count > 1)
    choices.push_back(key_unless("planes", census.plane_count - 1, 1) + keys +
                      fmt::format(",scale_up_gbps={}", Link().rate_gbps));
  return choices;
}

std::vector<std::string> fat_tree_shapes(const PlaneCensus& census) {
  const std::size_t down = census.leaf_down_count;
  const std::size_t up = census.leaf_up_count;
  if (up == 0 || up > down) return {};
  // Rounded up, since the generator rounds port counts down.
  const double taper = std::ceil(1e6 * static_cast<double>(down) / static_cast<double>(up)) / 1e6;
  const std::string taper_key = up == down ? "" : fmt::format(",taper={}", taper);
  std::vector<std::string> shapes;
  if (census.endpoint_count == 2 * down * down * down)
    shapes.push_back(fmt::format("fat-tree:k={}{}", 2 * down, taper_key));
  for (std::size_t radix = down + up;
       radix <= down + up + down / up + 1 && radix < census.endpoint_count; ++radix)
    if (static_cast<std::size_t>(static_cast<double>(radix) / (1 + taper)) == up)
      shapes.push_back(fmt::format("fat-tree:endpoints={}{}{}", census.endpoint_count,
                                   key_unless("radix", radix, TopologyData().radix), taper_key));
  return shapes;
}

std::vector<std::string> clos_specs(const Topology& topology, const PlaneCensus& census) {
  std::vector<std::string> shapes = fat_tree_shapes(census);
  const std::size_t spine_count = census.upper_count;
  if (census.leaf_count * census.leaf_down_count == census.endpoint_count &&
      census.leaf_up_count >= spine_count) {
    const std::size_t parallel_count = spine_count == 0 ? 1 : census.leaf_up_count / spine_count;
    shapes.insert(shapes.begin(),
                  fmt::format("spine-leaf:leaves={},spines={},nics_per_leaf={}{}",
                              census.leaf_count, spine_count, census.leaf_down_count,
                              key_unless("parallel_links", parallel_count, 1)));
  }
  const std::vector<std::string> hosts = host_keys(server_shape(topology, census), census);
  std::vector<std::string> specs;
  for (const std::string& shape : shapes)
    for (const std::string& keys : hosts) specs.push_back(shape + keys);
  return specs;
}

/// The ways to write a number as a product of two.
std::vector<std::pair<std::size_t, std::size_t>> factor_pairs(std::size_t product) {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t first = product; first > 0; --first)
    if (product % first == 0) pairs.emplace_back(first, product / first);
  return pairs;
}

std::size_t board_size(const Topology& topology) {
  DisjointSets boards(topology.node_count());
  for (const Link& link : topology.data().links)
    if (topology.is_endpoint(link.a) && topology.is_endpoint(link.b)) boards.join(link.a, link.b);
  const NodeId first = boards.find(topology.endpoints().front());
  return static_cast<std::size_t>(std::ranges::count_if(
      topology.endpoints(), [&](NodeId id) { return boards.find(id) == first; }));
}

std::vector<std::string> hammingmesh_specs(const Topology& topology, const PlaneCensus& census) {
  const std::size_t size = board_size(topology);
  const std::size_t board_count = census.endpoint_count / size;
  const std::size_t usual_radix = TopologyData().radix;
  std::vector radixes{census.switch_port_count, census.switch_port_count + 1};
  if (census.upper_count == 0) radixes = {std::max(usual_radix, census.switch_port_count)};
  std::vector<std::string> specs;
  for (const auto& [width, height] : factor_pairs(size)) {
    if (width < height || 2 * (2 * size - width - height) * board_count != census.direct_end_count)
      continue;
    for (const auto& [columns, rows] : factor_pairs(board_count)) {
      if (census.upper_count == 0 && width * columns + height * rows != census.leaf_count) continue;
      for (const std::size_t radix : radixes)
        specs.push_back(fmt::format("hammingmesh:board={}x{},grid={}x{}{}{}", width, height,
                                    columns, rows, key_unless("planes", census.plane_count, 1),
                                    key_unless("radix", radix, usual_radix)));
    }
  }
  return specs;
}

/// Every way to order up to three sizes above 1 with this product, the fewest sizes first.
std::vector<std::vector<std::size_t>> torus_shapes(std::size_t node_count) {
  std::set<std::vector<std::size_t>> shapes;
  for (const auto& [x, rest] : factor_pairs(node_count)) {
    for (const auto& [y, z] : factor_pairs(rest)) {
      std::vector shape{x, y, z};
      std::erase(shape, 1);
      shapes.insert(shape);
    }
  }
  std::vector sorted(shapes.begin(), shapes.end());
  std::ranges::stable_sort(sorted, {}, &std::vector<std::size_t>::size);
  return sorted;
}

}  // namespace

std::vector<std::string> switched_specs(const Topology& topology) {
  const PlaneCensus census(topology);
  if (census.leaf_count == 0) return {};
  if (census.endpoint_port_count == 1) return clos_specs(topology, census);
  if (census.endpoint_port_count == 4) return hammingmesh_specs(topology, census);
  return {};
}

std::vector<std::string> torus_specs(const Topology& topology,
                                     std::optional<std::uint32_t> dimension_count) {
  const std::size_t node_count = topology.node_count();
  std::vector<std::string> specs;
  for (const std::vector<std::size_t>& shape : torus_shapes(node_count)) {
    if (dimension_count ? shape.size() != *dimension_count
                        : !std::ranges::is_sorted(shape, std::greater()))
      continue;
    std::vector<std::string> sizes;
    std::size_t wrap_count = 0;
    for (const std::size_t size : shape) {
      sizes.push_back(std::to_string(size));
      wrap_count += node_count / size;
    }
    const std::size_t absent_count = shape.size() * node_count - topology.link_count();
    if (absent_count == 0 || absent_count == wrap_count)
      specs.push_back("torus:dims=" + join(sizes, "x") + (absent_count == 0 ? "" : ",wrap=false") +
                      (dimension_count ? "" : ",routing=spray"));
  }
  return specs;
}

}  // namespace fabricscope
