#include "topologies/hardware/switch_plan.h"

#include <algorithm>
#include <map>

#include "model/graph/link_roles.h"
#include "topologies/generators/builder.h"
#include "topologies/hardware/cables.h"
#include "topologies/routing/partitions.h"

namespace fabricscope {
namespace {

using PortsByArc = std::vector<std::pair<ArcId, std::uint32_t>>;

/// Fills the leaves of a Clos network in the order of the links, and returns the ports that this
/// takes. Shortest paths would crowd onto any short cut, so there must be none: links up never
/// share a leaf with links down, and parallel links to a switch keep to one leaf where they fit.
std::uint32_t assign_ports(const Topology& topology, NodeId id,
                           std::span<const std::uint32_t> cables, std::uint32_t leaf_size,
                           PortsByArc& ports) {
  std::vector<ArcId> arcs;
  std::map<NodeId, std::uint32_t> parallel_counts;
  for (const ArcId arc : topology.arcs_from(id)) {
    if (is_scale_up(topology.link(link_of(arc)))) continue;
    arcs.push_back(arc);
    if (!topology.is_endpoint(topology.head(arc)))
      parallel_counts[topology.head(arc)] += cables[link_of(arc)];
  }
  const auto leads_down = [&](ArcId arc) {
    return topology.node(topology.head(arc)).layer <= topology.node(id).layer;
  };
  const auto first_up = std::stable_partition(arcs.begin(), arcs.end(), leads_down);
  std::uint32_t next = 0;
  for (auto arc = arcs.begin(); arc != arcs.end(); ++arc) {
    const auto parallel = parallel_counts.extract(topology.head(*arc));
    if (arc == first_up || (parallel && next % leaf_size + parallel.mapped() > leaf_size))
      next = generators::divide_up(next, leaf_size) * leaf_size;
    const std::uint32_t count = cables[link_of(*arc)];
    // A link without a cable shares the port of the one before it.
    ports.emplace_back(*arc, count == 0 && next > 0 ? next - 1 : next);
    next += count;
  }
  return next;
}

}  // namespace

SwitchPlan plan_switches(const Topology& topology, std::span<const std::uint32_t> cables) {
  // No Clos network grows from switches of fewer than four ports.
  SwitchPlan plan{.radix = std::max(topology.data().radix, 4U)};
  const bool packs = topology.data().family.kind == "hammingmesh";
  std::map<std::uint32_t, std::size_t> last_box_by_size;
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    if (topology.is_endpoint(id)) continue;
    std::uint32_t port_count = 0;
    double rate_gbps = 0;
    for (const ArcId arc : topology.arcs_from(id)) {
      if (is_scale_up(topology.link(link_of(arc)))) continue;
      port_count += cables[link_of(arc)];
      rate_gbps = std::max(rate_gbps, cable_rate_gbps(topology, link_of(arc)));
    }
    if (port_count == 0) continue;
    if (port_count > plan.radix) {
      PortsByArc ports;
      const std::uint32_t taken = assign_ports(topology, id, cables, plan.radix / 2, ports);
      plan.networks.push_back({id, port_count, rate_gbps,
                               generators::SwitchTree::non_blocking(taken, plan.radix),
                               std::move(ports)});
      continue;
    }
    std::size_t box = plan.boxes.size();
    if (packs && !routing::is_partitioned(topology, id)) {
      std::size_t& last = last_box_by_size.try_emplace(port_count, box).first->second;
      if (last < box && plan.boxes[last].nodes.size() == plan.radix / port_count) last = box;
      box = last;
    }
    if (box == plan.boxes.size()) plan.boxes.emplace_back();
    plan.boxes[box].nodes.push_back(id);
    plan.boxes[box].rate_gbps = std::max(plan.boxes[box].rate_gbps, rate_gbps);
  }
  return plan;
}

}  // namespace fabricscope
