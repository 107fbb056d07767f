#include "topologies/metrics/metrics.h"

#include <algorithm>
#include <set>

#include "model/graph/link_roles.h"
#include "model/graph/ports.h"
#include "topologies/metrics/tree_load.h"
#include "topologies/routing/partitions.h"

namespace fabricscope {
namespace {

/// Links that hold the same port share it, so each port counts once.
double injection_gbps_of(const Topology& topology, NodeId endpoint) {
  double total = 0;
  std::map<std::string_view, double> port_rates;
  for (const ArcId arc : topology.arcs_from(endpoint)) {
    const Link& link = topology.link(link_of(arc));
    if (is_scale_up(link)) continue;
    const auto ports = tail_ports(topology, arc);
    if (ports.empty()) total += metrics::own_rate_gbps(topology, arc);
    for (const std::string_view port : ports)
      port_rates[port] =
          std::max(port_rates[port], link.rate_gbps / static_cast<double>(ports.size()));
  }
  for (const auto& [port, rate_gbps] : port_rates) total += rate_gbps;
  return total;
}

void add_oversubscription(const Topology& topology, FabricMetrics& measured) {
  Bisection& bisection = measured.bisection;
  if (bisection.gbps == 0) return;
  const std::uint32_t half = measured.endpoint_count / 2;
  const double half_gbps = half * measured.injection_gbps;
  // Links that share ports can add up to more than those ports carry.
  if (!bisection.exact() && !measured.link_count_by_role.contains("scale-up"))
    bisection.gbps = std::min(bisection.gbps, half_gbps);
  const auto tree = metrics::load_tree(topology);
  const bool has_tiers = tree && tree->switch_link_load > 0;
  measured.oversubscription = has_tiers ? tree->switch_link_load : half_gbps / bisection.gbps;
  measured.oversubscription_exact = has_tiers || bisection.exact();
}

}  // namespace

double mean_injection_gbps(const Topology& topology) {
  if (topology.endpoints().empty()) return 0;
  double total = 0;
  for (const NodeId endpoint : topology.endpoints()) total += injection_gbps_of(topology, endpoint);
  return total / static_cast<double>(topology.endpoints().size());
}

FabricMetrics measure_fabric(const Topology& topology) {
  // Nothing passes between the partitions of a switch.
  const std::optional<Topology> split = routing::split_partitions(topology);
  const Topology& routed = split ? *split : topology;
  FabricMetrics measured{.endpoint_count = static_cast<std::uint32_t>(topology.endpoints().size()),
                         .switch_count = topology.switch_count(),
                         .link_count = topology.link_count(),
                         .hardware = count_hardware(topology),
                         .reach = measure_reach(routed),
                         .injection_gbps = mean_injection_gbps(topology),
                         .bisection = measure_bisection(routed)};
  std::set<PlaneId> planes;
  for (const Link& link : topology.data().links) {
    planes.insert(link.plane);
    if (!link.role.empty()) ++measured.link_count_by_role[link.role];
  }
  measured.plane_count = static_cast<std::uint32_t>(planes.size());
  add_oversubscription(routed, measured);
  return measured;
}

}  // namespace fabricscope
