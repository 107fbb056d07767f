#include "topologies/routing/make_fabric.h"

#include <fmt/core.h>

#include <array>

#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/routing/balance.h"
#include "topologies/routing/minimal_paths.h"
#include "topologies/routing/partitions.h"
#include "topologies/routing/product_graph.h"
#include "topologies/routing/weighted_paths.h"
#include "topologies/sg2262/cle_paths.h"

namespace fabricscope {
namespace {

void check_coordinates(const Topology& topology) {
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    if (routing::is_scale_up_switch(topology, id)) continue;
    const Node& node = topology.node(id);
    const Node& first = topology.node(0);
    if (node.coordinates.empty() || node.coordinates.size() != first.coordinates.size())
      throw InputError(fmt::format(
          "node {} has {}, and dimension-order routing needs one per dimension on every node; "
          "add them, or use shortest-path routing",
          quote(node.name), count_of(node.coordinates.size(), "coordinate")));
  }
}

std::shared_ptr<const PathSpace> paths_of(const std::shared_ptr<const Topology>& topology) {
  const Routing& given = topology->data().routing;
  if (given.kind == sg2262::routing_kind) {
    const auto paths = std::make_shared<sg2262::ClePaths>(topology);
    paths->check_routes();
    return paths;
  }
  constexpr std::array<std::string_view, 3> kinds{"shortest-path", "dimension-order",
                                                  sg2262::routing_kind};
  if (given.kind != "shortest-path" && given.kind != "dimension-order")
    throw InputError("routing: unknown kind " + quote(given.kind) + "; " +
                     suggest(given.kind, kinds));
  for (const auto& [key, value] : given.settings)
    if (key != balance_key)
      throw InputError(
          fmt::format("routing.settings: {} routing takes no settings but {}; remove {}",
                      given.kind, balance_key, quote(key)));
  const bool is_ordered = given.kind == "dimension-order";
  if (is_ordered) check_coordinates(*topology);
  const auto paths = routing::minimal_paths(
      topology, is_ordered ? routing::Dimensions::lowest_first : routing::Dimensions::any_order);
  return balance_of(given) == Balance::even ? paths : routing::with_weights({topology, paths});
}

}  // namespace

Fabric make_fabric(Topology topology) {
  const auto shared = std::make_shared<const Topology>(std::move(topology));
  auto split = routing::split_partitions(*shared);
  if (!split) return {shared, paths_of(shared)};
  if (shared->data().routing.kind == sg2262::routing_kind)
    throw InputError("cle routing knows no partitions of a switch; make each a switch of its own");
  const auto parts = std::make_shared<const Topology>(*std::move(split));
  return {shared, routing::partitioned_paths(*shared, {parts, paths_of(parts)})};
}

}  // namespace fabricscope
