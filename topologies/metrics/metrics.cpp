#include "topologies/metrics/metrics.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "model/graph/ports.h"
#include "topologies/generators/switch_tree.h"
#include "topologies/metrics/tree_load.h"

namespace fabricscope {
namespace {

/// Links that hold the same port share it, so each port counts once.
double injection_gbps_of(const Topology& topology, NodeId endpoint) {
  double total = 0;
  std::map<std::string_view, double> port_rates;
  for (const ArcId arc : topology.arcs_from(endpoint)) {
    const Link& link = topology.link(link_of(arc));
    if (metrics::is_scale_up(link)) continue;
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

std::vector<std::uint32_t> cables_by_link(const Topology& topology) {
  std::vector<std::uint32_t> cables(topology.link_count());
  std::vector<std::tuple<std::string_view, bool, LinkId>> uses;
  std::vector<LinkId> owners;
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    uses.clear();
    for (const ArcId arc : topology.arcs_from(id))
      for (const std::string_view port : tail_ports(topology, arc))
        uses.emplace_back(port, topology.is_endpoint(topology.head(arc)), link_of(arc));
    std::sort(uses.begin(), uses.end());
    owners.clear();
    for (std::size_t i = 0; i < uses.size(); ++i)
      if (i == 0 || std::get<0>(uses[i]) != std::get<0>(uses[i - 1]))
        owners.push_back(std::get<2>(uses[i]));
    std::sort(owners.begin(), owners.end());
    for (auto first = owners.begin(); first != owners.end();) {
      const auto end = std::upper_bound(first, owners.end(), *first);
      cables[*first] = std::max(cables[*first], static_cast<std::uint32_t>(end - first));
      first = end;
    }
  }
  for (LinkId id = 0; id < topology.link_count(); ++id)
    if (topology.link(id).a_port.empty() && topology.link(id).b_port.empty()) cables[id] = 1;
  return cables;
}

Hardware count_hardware(const Topology& topology) {
  const std::vector<std::uint32_t> cables = cables_by_link(topology);
  Hardware hardware;
  for (LinkId id = 0; id < topology.link_count(); ++id)
    if (topology.link(id).role != "board" && !metrics::is_scale_up(topology.link(id)))
      hardware.cable_count += cables[id];

  std::map<std::uint32_t, std::uint64_t> count_by_size;
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    if (topology.is_endpoint(id)) continue;
    std::uint32_t port_count = 0;
    for (const ArcId arc : topology.arcs_from(id))
      if (!metrics::is_scale_up(topology.link(link_of(arc)))) port_count += cables[link_of(arc)];
    if (port_count > 0) ++count_by_size[port_count];
  }
  // No Clos network grows from switches of fewer than four ports.
  const std::uint32_t radix = std::max(topology.data().radix, 4U);
  const bool packs = topology.data().family.kind == "hammingmesh";
  for (const auto& [port_count, count] : count_by_size) {
    const auto tree = generators::SwitchTree::non_blocking(port_count, radix);
    const std::uint64_t sharing = packs ? std::max(radix / port_count, 1U) : 1;
    hardware.physical_switch_count += (count + sharing - 1) / sharing * tree.switch_count();
    hardware.cable_count += count * tree.link_count();
  }
  return hardware;
}

double mean_injection_gbps(const Topology& topology) {
  if (topology.endpoints().empty()) return 0;
  double total = 0;
  for (const NodeId endpoint : topology.endpoints()) total += injection_gbps_of(topology, endpoint);
  return total / static_cast<double>(topology.endpoints().size());
}

FabricMetrics measure_fabric(const Topology& topology) {
  FabricMetrics measured{.endpoint_count = static_cast<std::uint32_t>(topology.endpoints().size()),
                         .switch_count = topology.switch_count(),
                         .link_count = topology.link_count(),
                         .hardware = count_hardware(topology),
                         .reach = measure_reach(topology),
                         .injection_gbps = mean_injection_gbps(topology),
                         .bisection = measure_bisection(topology)};
  std::set<PlaneId> planes;
  for (const Link& link : topology.data().links) {
    planes.insert(link.plane);
    if (!link.role.empty()) ++measured.link_count_by_role[link.role];
  }
  measured.plane_count = static_cast<std::uint32_t>(planes.size());
  add_oversubscription(topology, measured);
  return measured;
}

}  // namespace fabricscope
