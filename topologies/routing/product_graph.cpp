#include "topologies/routing/product_graph.h"

#include <algorithm>
#include <map>

#include "model/graph/link_roles.h"

namespace fabricscope::routing {
namespace {

constexpr std::size_t max_factor_count = 8;

/// Sizes the factors. Fails unless endpoints that forward fill a grid, one to a place.
bool size_factors(const Topology& topology, std::vector<Factor>& factors) {
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    if (is_scale_up_switch(topology, id)) continue;
    const Node& node = topology.node(id);
    if (!node.forwards || node.coordinates.size() != factors.size()) return false;
    for (std::size_t axis = 0; axis < factors.size(); ++axis) {
      const auto position = static_cast<std::uint32_t>(node.coordinates[axis]);
      if (position >= topology.node_count()) return false;
      Factor& factor = factors[axis];
      if (position >= factor.edges.size()) factor.edges.resize(position + 1);
      if (node.kind == NodeKind::endpoint)
        factor.endpoint_count = std::max(factor.endpoint_count, position + 1);
    }
  }
  double place_count = 1;
  for (const Factor& factor : factors) place_count *= factor.endpoint_count;
  if (place_count != static_cast<double>(topology.endpoints().size())) return false;
  std::vector<bool> taken(topology.endpoints().size());
  for (const NodeId id : topology.endpoints()) {
    std::size_t place = 0;
    for (std::size_t axis = 0; axis < factors.size(); ++axis)
      place = place * factors[axis].endpoint_count + topology.node(id).coordinates[axis];
    if (taken[place]) return false;
    taken[place] = true;
  }
  return true;
}

/// Counts how often the fabric repeats each edge of each factor.
class EdgeCensus {
 public:
  EdgeCensus(const Topology& topology, ProductGraph& product)
      : topology_(topology), product_(product), repeats_(product.factors.size()) {
    for (std::size_t axis = 0; axis < repeats_.size(); ++axis)
      repeats_[axis].resize(product.factors[axis].edges.size());
  }

  /// Fails for a link that does not run along one line.
  bool add_node(NodeId id) {
    const Node& node = topology_.node(id);
    const std::size_t outside_count = count_outside(node, node.coordinates.size());
    if (outside_count != (node.kind == NodeKind::endpoint ? 0U : 1U)) return false;
    rates_.clear();
    for (const ArcId arc : topology_.arcs_from(id)) {
      if (is_scale_up_switch(topology_, topology_.head(arc))) continue;
      const Node& head = topology_.node(topology_.head(arc));
      const std::size_t axis = first_differing_axis(node, head);
      if (axis == node.coordinates.size() || count_outside(node, axis) != 0 ||
          !std::equal(node.coordinates.begin() + static_cast<int>(axis) + 1, node.coordinates.end(),
                      head.coordinates.begin() + static_cast<int>(axis) + 1))
        return false;
      rates_.emplace_back(std::tuple(topology_.plane(arc), axis, head.coordinates[axis]),
                          topology_.link(link_of(arc)).rate_gbps);
    }
    std::ranges::sort(rates_);
    for (std::size_t next = 0; next < rates_.size();) {
      const auto key = rates_[next].first;
      double rate_gbps = 0;
      while (next < rates_.size() && rates_[next].first == key) rate_gbps += rates_[next++].second;
      const auto [plane, axis, to] = key;
      if (plane >= max_link_count) return false;
      product_.plane_count = std::max(product_.plane_count, plane + 1);
      std::vector<Repeat>& repeats = repeats_[axis][node.coordinates[axis]];
      auto place = std::ranges::lower_bound(repeats, to, {}, &Repeat::to);
      if (place == repeats.end() || place->to != to) place = repeats.insert(place, {to});
      Repeat& repeat = *place;
      repeat.rate_gbps = repeat.count++ == 0 ? rate_gbps : std::min(repeat.rate_gbps, rate_gbps);
    }
    if (node.kind == NodeKind::endpoint) return true;
    for (const PlaneId plane : topology_.planes_of(id))
      if (!switch_at_.emplace(std::pair(plane, node.coordinates), id).second) return false;
    return true;
  }

  /// Fails unless every line of every plane has every edge.
  bool fill_factors() {
    for (std::size_t axis = 0; axis < repeats_.size(); ++axis) {
      Factor& factor = product_.factors[axis];
      const std::size_t line_count = topology_.endpoints().size() / factor.endpoint_count;
      for (std::size_t from = 0; from < factor.edges.size(); ++from) {
        factor.edges[from].reserve(repeats_[axis][from].size());
        for (const Repeat& repeat : repeats_[axis][from]) {
          if (repeat.count != line_count * product_.plane_count) return false;
          factor.edges[from].push_back({static_cast<std::uint32_t>(repeat.to), repeat.rate_gbps});
        }
      }
    }
    return true;
  }

 private:
  struct Repeat {
    int to = 0;
    std::uint32_t count = 0;
    double rate_gbps = 0;
  };

  /// The coordinates, other than the skipped one, that lie past the grid of endpoints.
  std::size_t count_outside(const Node& node, std::size_t skipped_axis) const {
    std::size_t count = 0;
    for (std::size_t axis = 0; axis < node.coordinates.size(); ++axis)
      count += axis != skipped_axis &&
               node.coordinates[axis] >= static_cast<int>(product_.factors[axis].endpoint_count);
    return count;
  }

  const Topology& topology_;
  ProductGraph& product_;
  /// By axis and by position, sorted by where they lead.
  std::vector<std::vector<std::vector<Repeat>>> repeats_;
  /// Of one node's links: by plane, axis and far position.
  std::vector<std::pair<std::tuple<PlaneId, std::size_t, int>, double>> rates_;
  std::map<std::pair<PlaneId, std::vector<int>>, NodeId> switch_at_;
};

Factor::Shape shape_of(const Factor& factor) {
  if (factor.edges.size() != factor.endpoint_count) return Factor::Shape::other;
  std::uint32_t step_count = 0;
  bool wraps = false;
  for (std::uint32_t from = 0; from < factor.endpoint_count; ++from) {
    for (const Factor::Edge& edge : factor.edges[from]) {
      if (edge.to == from + 1)
        ++step_count;
      else if (edge.to == from + factor.endpoint_count - 1)
        wraps = true;
      else if (edge.to > from)
        return Factor::Shape::other;
    }
  }
  if (step_count + 1 != factor.endpoint_count) return Factor::Shape::other;
  return wraps ? Factor::Shape::ring : Factor::Shape::line;
}

}  // namespace

std::vector<std::uint32_t> hops_to(const std::vector<std::vector<Factor::Edge>>& edges,
                                   std::uint32_t target, std::vector<std::uint32_t>& order) {
  std::vector<std::uint32_t> hops(edges.size(), no_distance);
  order = {target};
  hops[target] = 0;
  for (std::size_t next = 0; next < order.size(); ++next) {
    const std::uint32_t at = order[next];
    for (const Factor::Edge& edge : edges[at]) {
      if (hops[edge.to] != no_distance) continue;
      hops[edge.to] = hops[at] + 1;
      order.push_back(edge.to);
    }
  }
  return hops;
}

std::vector<std::uint32_t> Factor::distances_to(std::uint32_t target) const {
  std::vector<std::uint32_t> order;
  return hops_to(edges, target, order);
}

std::uint32_t Factor::diameter() const {
  if (shape == Shape::line) return endpoint_count - 1;
  if (shape == Shape::ring) return endpoint_count / 2;
  std::uint32_t longest = 0;
  for (std::uint32_t target = 0; target < endpoint_count; ++target) {
    const auto hops = distances_to(target);
    longest = std::max(longest, *std::max_element(hops.begin(), hops.begin() + endpoint_count));
  }
  return longest;
}

bool is_scale_up_switch(const Topology& topology, NodeId id) {
  const auto arcs = topology.arcs_from(id);
  return !topology.is_endpoint(id) && !arcs.empty() && std::ranges::all_of(arcs, [&](ArcId arc) {
    return is_scale_up(topology.link(link_of(arc)));
  });
}

std::optional<ProductGraph> find_product(const Topology& topology) {
  if (topology.endpoints().empty()) return std::nullopt;
  const std::size_t axis_count = topology.node(topology.endpoints().front()).coordinates.size();
  if (axis_count == 0 || axis_count > max_factor_count) return std::nullopt;
  ProductGraph product{std::vector<Factor>(axis_count)};
  if (!size_factors(topology, product.factors)) return std::nullopt;
  EdgeCensus census(topology, product);
  for (NodeId id = 0; id < topology.node_count(); ++id)
    if (!is_scale_up_switch(topology, id) && !census.add_node(id)) return std::nullopt;
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    if (!is_scale_up_switch(topology, id)) continue;
    if (topology.planes_of(id).front() < product.plane_count) return std::nullopt;
    product.has_scale_up = true;
  }
  if (!census.fill_factors()) return std::nullopt;
  for (Factor& factor : product.factors) {
    const auto hops = factor.distances_to(0);
    if (std::find(hops.begin(), hops.end(), no_distance) != hops.end()) return std::nullopt;
    factor.shape = shape_of(factor);
  }
  return product;
}

std::size_t first_differing_axis(const Node& one, const Node& other) {
  const auto& own = one.coordinates;
  const auto& others = other.coordinates;
  return std::mismatch(own.begin(), own.end(), others.begin(), others.end()).first - own.begin();
}

}  // namespace fabricscope::routing
