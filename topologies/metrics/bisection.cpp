#include "topologies/metrics/bisection.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "model/graph/ports.h"
#include "topologies/metrics/min_cut.h"
#include "topologies/metrics/tree_load.h"
#include "topologies/routing/product_graph.h"

namespace fabricscope {
namespace {

using Half = std::vector<NodeId>;
using CutGraph = std::vector<std::vector<routing::Factor::Edge>>;

/// These keep each step to a fraction of a second.
constexpr std::size_t most_endpoints_to_try_all = 16;
constexpr std::size_t most_links_to_try_all = 256;
constexpr std::size_t most_axes = 8;
constexpr double most_all_to_all_steps = 3e7;

/// Keeps connected parts, and neighbourhoods within them, together.
std::vector<NodeId> endpoints_by_search(const Topology& topology) {
  std::vector<bool> seen(topology.node_count());
  std::vector<NodeId> order;
  std::size_t next = 0;
  const auto visit = [&](NodeId id) {
    if (!seen[id]) order.push_back(id);
    seen[id] = true;
  };
  for (const NodeId start : topology.endpoints())
    for (visit(start); next < order.size(); ++next)
      for (const ArcId arc : topology.arcs_from(order[next])) visit(topology.head(arc));
  std::erase_if(order, [&](NodeId id) { return !topology.is_endpoint(id); });
  return order;
}

/// Halves by number, by neighbourhood, by server, along each coordinate, and as a corner block,
/// which is the narrowest in a HammingMesh.
std::set<Half> natural_halves(const Topology& topology) {
  std::set<Half> halves;
  const auto add = [&](const std::vector<NodeId>& order) {
    for (const std::size_t size : {order.size() / 2, (order.size() + 1) / 2}) {
      Half half(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(size));
      std::sort(half.begin(), half.end());
      halves.insert(std::move(half));
    }
  };
  const std::vector<NodeId> by_number(topology.endpoints().begin(), topology.endpoints().end());
  const auto add_sorted = [&](const auto& key_of) {
    std::vector<std::pair<double, NodeId>> keyed;
    keyed.reserve(by_number.size());
    for (const NodeId id : by_number) keyed.emplace_back(key_of(topology.node(id)), id);
    std::sort(keyed.begin(), keyed.end());
    std::vector<NodeId> order;
    order.reserve(keyed.size());
    for (const auto& [key, id] : keyed) order.push_back(id);
    add(order);
  };
  add(by_number);
  add(endpoints_by_search(topology));
  std::map<std::string_view, int> servers;
  add_sorted([&](const Node& node) {
    return servers.emplace(node.server, static_cast<int>(servers.size())).first->second;
  });
  // A place is a coordinate as a fraction of the extent along its axis.
  std::vector<double> extents(
      std::min(topology.node(by_number.front()).coordinates.size(), most_axes), 1);
  const auto place = [&](const Node& node, std::size_t axis) {
    return axis < node.coordinates.size() ? node.coordinates[axis] / extents[axis] : 0;
  };
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    double last = 0;
    for (const NodeId id : by_number) last = std::max(last, place(topology.node(id), axis));
    extents[axis] = last + 1;
    add_sorted([&](const Node& node) { return place(node, axis); });
  }
  add_sorted([&](const Node& node) {
    double furthest = 0;
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
      furthest = std::max(furthest, place(node, axis));
    return furthest;
  });
  return halves;
}

double narrowest_of_all_cuts(const Topology& topology) {
  const auto endpoints = topology.endpoints();
  std::vector<int> chosen(endpoints.size());
  std::fill_n(chosen.begin(), endpoints.size() / 2, 1);
  double narrowest = std::numeric_limits<double>::infinity();
  do {
    Half half;
    for (std::size_t index = 0; index < endpoints.size(); ++index)
      if (chosen[index] != 0) half.push_back(endpoints[index]);
    narrowest = std::min(narrowest, metrics::min_cut_gbps(topology, half));
  } while (std::prev_permutation(chosen.begin(), chosen.end()));
  return narrowest;
}

/// A rate at which all ordered pairs of terminals can send at once, over shortest paths that split
/// in proportion to their rates. Zero where that would take long to find.
double all_to_all_gbps(const CutGraph& graph, const std::vector<std::uint32_t>& terminals) {
  std::vector<std::vector<double>> loads;
  double step_count = 0;
  for (const auto& edges : graph) step_count += static_cast<double>(edges.size() + 1);
  if (step_count * static_cast<double>(terminals.size()) > most_all_to_all_steps) return 0;
  for (const auto& edges : graph) loads.emplace_back(edges.size());
  double busiest = 0;
  for (const std::uint32_t target : terminals) {
    std::vector<std::uint32_t> order;
    const auto hops = routing::hops_to(graph, target, order);
    std::vector<double> passing(graph.size());
    for (const std::uint32_t source : terminals) {
      if (hops[source] == routing::no_distance) return 0;
      passing[source] = 1;
    }
    for (auto at = order.rbegin(); *at != target; ++at) {
      const auto& edges = graph[*at];
      double closer_gbps = 0;
      for (const auto& edge : edges) closer_gbps += hops[edge.to] < hops[*at] ? edge.rate_gbps : 0;
      const double share = passing[*at] / closer_gbps;
      for (std::size_t index = 0; index < edges.size(); ++index) {
        if (hops[edges[index].to] >= hops[*at]) continue;
        passing[edges[index].to] += share * edges[index].rate_gbps;
        busiest = std::max(busiest, loads[*at][index] += share);
      }
    }
  }
  return 1 / busiest;
}

/// Routed dimension by dimension, each line of a product carries its factor's all-to-all once for
/// every line in that direction.
double product_all_to_all_gbps(const routing::ProductGraph& product, double endpoint_count) {
  double rate_gbps = std::numeric_limits<double>::infinity();
  for (const routing::Factor& factor : product.factors) {
    if (factor.endpoint_count == 1) continue;
    std::vector<std::uint32_t> terminals(factor.endpoint_count);
    std::iota(terminals.begin(), terminals.end(), 0);
    const double line_count = endpoint_count / factor.endpoint_count;
    rate_gbps = std::min(rate_gbps, all_to_all_gbps(factor.edges, terminals) / line_count);
  }
  return rate_gbps * product.plane_count;
}

double proved_bisection_gbps(const Topology& topology, double enough_gbps) {
  const std::vector<NodeId> endpoints(topology.endpoints().begin(), topology.endpoints().end());
  const std::size_t smaller = endpoints.size() / 2;
  const auto pair_count = static_cast<double>(smaller * (endpoints.size() - smaller));
  const auto tree = metrics::load_tree(topology);
  const double by_tree = tree ? static_cast<double>(smaller) * tree->permutation_gbps : 0;
  if (by_tree >= enough_gbps) return by_tree;
  if (const auto product = routing::find_product(topology))
    return pair_count * product_all_to_all_gbps(*product, static_cast<double>(endpoints.size()));
  CutGraph graph(topology.node_count());
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc)
    graph[topology.tail(arc)].push_back(
        {topology.head(arc), topology.link(link_of(arc)).rate_gbps});
  return std::max(by_tree, pair_count * all_to_all_gbps(graph, endpoints));
}

bool has_shared_ports(const Topology& topology) {
  std::vector<std::string_view> ports;
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    ports.clear();
    for (const ArcId arc : topology.arcs_from(id))
      std::ranges::copy(tail_ports(topology, arc), std::back_inserter(ports));
    std::ranges::sort(ports);
    if (std::ranges::adjacent_find(ports) != ports.end()) return true;
  }
  return false;
}

}  // namespace

Bisection measure_bisection(const Topology& topology) {
  if (topology.endpoints().size() < 2) return {};
  double narrowest = std::numeric_limits<double>::infinity();
  for (const Half& half : natural_halves(topology))
    narrowest = std::min(narrowest, metrics::min_cut_gbps(topology, half));
  // A cut counts a shared port once for each of its links, so it proves nothing from below.
  if (narrowest == 0 || has_shared_ports(topology)) return {narrowest, 0};

  const double enough_gbps = narrowest * (1 - 1e-9);
  const double proved = proved_bisection_gbps(topology, enough_gbps);
  if (proved >= enough_gbps) return {narrowest, narrowest};
  if (topology.endpoints().size() > most_endpoints_to_try_all ||
      topology.link_count() > most_links_to_try_all)
    return {narrowest, proved};
  narrowest = narrowest_of_all_cuts(topology);
  return {narrowest, narrowest};
}

}  // namespace fabricscope
