#include "topologies/hardware/cables.h"

#include <algorithm>
#include <tuple>

#include "model/graph/ports.h"

namespace fabricscope {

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

double cable_rate_gbps(const Topology& topology, LinkId link) {
  const Link& group = topology.link(link);
  const auto comma_count =
      std::max(std::ranges::count(group.a_port, ','), std::ranges::count(group.b_port, ','));
  return group.rate_gbps / static_cast<double>(comma_count + 1);
}

}  // namespace fabricscope
