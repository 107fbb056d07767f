#include "tests/analysis/planning/brute_force.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "model/routing/shortest_paths.h"

namespace fabricscope::brute_force {
namespace {

constexpr std::int64_t modulus = 2147483647;

class TableRoutes final : public PathSpace {
 public:
  void next_arcs(NodeId at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const override {
    const auto found = table.find({at, dst, plane});
    arcs = found == table.end() ? std::vector<ArcId>() : found->second;
  }
  std::shared_ptr<const PathSpace> without(std::span<const LinkId> /*failed*/) const override {
    return std::make_shared<TableRoutes>(*this);
  }

  /// Nodes join in random order, each with some of its arcs to those that have a route already.
  void grow(const Topology& topology, NodeId dst, PlaneId plane, Random& random) {
    std::vector<NodeId> order(topology.node_count());
    std::iota(order.begin(), order.end(), 0);
    std::set<NodeId> routed{dst};
    for (int pass = 0; pass < 3; ++pass) {
      random.shuffle(order);
      for (const NodeId at : order) {
        if (routed.contains(at)) continue;
        for (const ArcId arc : topology.arcs_from(at)) {
          const NodeId next = topology.head(arc);
          if (topology.plane(arc) == plane && routed.contains(next) &&
              (next == dst || topology.forwards(next)) && random.chance(0.6))
            table[{at, dst, plane}].push_back(arc);
        }
        if (table.contains({at, dst, plane})) routed.insert(at);
      }
    }
  }

  std::map<std::tuple<NodeId, NodeId, PlaneId>, std::vector<ArcId>> table;
};

std::int64_t inverse_of(std::int64_t number) {
  return number == 1 ? 1 : (modulus - modulus / number) * inverse_of(modulus % number) % modulus;
}

Fabric routed_around(const Fabric& fabric, const Outage& outage) {
  return {fabric.topology,
          outage.down_links.empty() ? fabric.paths : fabric.paths->without(outage.down_links)};
}

void add_sprayed(const Fabric& routed, const Outage& outage, NodeId src, NodeId dst, PlaneId plane,
                 Span& span) {
  std::vector<std::pair<Path, std::int64_t>> paths;
  std::vector<ArcId> slots;
  for (const auto& [from, to] : {std::pair{src, dst}, {dst, src}}) {
    const std::size_t count_before = paths.size();
    for (const Path& path : routable_paths(routed, from, to, SIZE_MAX)) {
      if (routed.topology->plane(path.front()) != plane) continue;
      std::int64_t chance = 1;
      Place at = from;
      for (const ArcId arc : path) {
        if (std::ranges::count(outage.down_links, link_of(arc)) > 0) return;
        routed.paths->next_arcs(at, to, plane, slots);
        chance = chance * std::ranges::count(slots, arc) % modulus * inverse_of(std::ssize(slots)) %
                 modulus;
        at = routed.place_after(arc);
      }
      paths.emplace_back(path, chance);
    }
    if (paths.size() == count_before) return;
  }
  span.add(paths);
}

}  // namespace

std::size_t Span::reduce(Vector& row) const {
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (row[column] == 0) continue;
    const Vector& pivot = pivots_[column];
    if (pivot.empty()) return column;
    const std::int64_t factor = row[column];
    for (std::size_t other = column; other < row.size(); ++other)
      row[other] = (row[other] * pivot[column] - pivot[other] * factor) % modulus;
  }
  return row.size();
}

void Span::add(const Path& request, const Path& reply) { add({{request, 1}, {reply, 1}}); }

void Span::add(const std::vector<std::pair<Path, std::int64_t>>& paths) {
  Vector row(pivots_.size());
  for (const auto& [path, chance] : paths) {
    arcs_.insert(path.begin(), path.end());
    for (const ArcId arc : path) row[link_of(arc)] = (row[link_of(arc)] + chance) % modulus;
  }
  if (rank_ == row.size() || !seen_.insert(row).second) return;
  const std::size_t column = reduce(row);
  if (column == row.size()) return;
  pivots_[column] = row;
  ++rank_;
}

bool Span::determines(LinkId link) const {
  Vector row(pivots_.size());
  row[link] = 1;
  return reduce(row) == row.size();
}

Span span_of(const Topology& topology, std::span<const PlannedProbe> probes) {
  Span span(topology.link_count());
  for (const PlannedProbe& probe : probes) span.add(probe.path, probe.reply_path);
  return span;
}

Span span_of_all_probes(const Fabric& fabric, const Outage& outage) {
  const Topology& topology = *fabric.topology;
  const Fabric routed = routed_around(fabric, outage);
  const std::set<LinkId> down(outage.down_links.begin(), outage.down_links.end());
  const std::set<NodeId> absent(outage.absent_endpoints.begin(), outage.absent_endpoints.end());
  const auto paths = [&](NodeId src, NodeId dst) {
    std::vector<Path> all = routable_paths(routed, src, dst, SIZE_MAX);
    std::erase_if(all, [&](const Path& path) {
      return std::any_of(path.begin(), path.end(),
                         [&](ArcId arc) { return down.contains(link_of(arc)); });
    });
    return all;
  };
  Span span(topology.link_count());
  for (const NodeId src : topology.endpoints()) {
    for (const NodeId dst : topology.endpoints()) {
      if (src >= dst || absent.contains(src) || absent.contains(dst)) continue;
      const std::vector<Path> replies = paths(dst, src);
      for (const Path& request : paths(src, dst))
        for (const Path& reply : replies)
          if (topology.plane(request.front()) == topology.plane(reply.front()))
            span.add(request, reply);
    }
  }
  return span;
}

Span sprayed_span_of(const Fabric& fabric, std::span<const PlannedProbe> probes,
                     const Outage& outage) {
  const Fabric routed = routed_around(fabric, outage);
  Span span(fabric.topology->link_count());
  for (const PlannedProbe& probe : probes)
    add_sprayed(routed, outage, probe.src, probe.dst, fabric.topology->plane(probe.path[0]), span);
  return span;
}

Span span_of_all_sprayed_probes(const Fabric& fabric, const Outage& outage) {
  const Fabric routed = routed_around(fabric, outage);
  Span span(fabric.topology->link_count());
  const auto is_absent = [&](NodeId node) {
    return std::ranges::count(outage.absent_endpoints, node) > 0;
  };
  for (const NodeId src : fabric.topology->endpoints())
    for (const NodeId dst : fabric.topology->endpoints())
      if (src < dst && !is_absent(src) && !is_absent(dst))
        for (const PlaneId plane : fabric.topology->planes_of(src))
          add_sprayed(routed, outage, src, dst, plane, span);
  return span;
}

Fabric random_fabric(Random& random, bool sprays) {
  TopologyData data{.routing = {.spray = sprays}};
  const std::uint64_t endpoint_count = 2 + random.below(7);
  const std::uint64_t node_count = endpoint_count + random.below(7);
  const double forwarding_share = random.chance(0.5) ? 0 : random.uniform();
  for (std::uint64_t node = 0; node < node_count; ++node) {
    data.nodes.push_back(
        {.name = "n" + std::to_string(node),
         .kind = node < endpoint_count ? NodeKind::endpoint : NodeKind::switch_node,
         .forwards = random.chance(forwarding_share)});
  }
  const std::uint64_t plane_count = random.chance(0.25) ? 2 : 1;
  for (std::uint64_t left = node_count + random.below(node_count); left > 0; --left) {
    const bool to_a_switch = node_count > endpoint_count && random.chance(0.8);
    const std::uint64_t first = to_a_switch ? endpoint_count : 0;
    const auto a = static_cast<NodeId>(left % node_count);
    const auto b = static_cast<NodeId>(first + random.below(node_count - first));
    if (a != b)
      data.links.push_back(
          {.a = a, .b = b, .plane = static_cast<PlaneId>(random.below(plane_count))});
  }
  const auto topology = std::make_shared<Topology>(std::move(data));
  return {topology, shortest_paths(topology)};
}

Fabric with_arbitrary_routes(const Fabric& fabric, Random& random) {
  const auto routes = std::make_shared<TableRoutes>();
  for (const NodeId dst : fabric.topology->endpoints())
    for (const PlaneId plane : fabric.topology->planes_of(dst))
      routes->grow(*fabric.topology, dst, plane, random);
  return {fabric.topology, routes};
}

}  // namespace fabricscope::brute_force
