#include "topologies/hardware/hardware.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"
#include "model/graph/link_roles.h"
#include "topologies/hardware/cables.h"
#include "topologies/hardware/switch_plan.h"

namespace fabricscope {
namespace {

std::optional<std::string> uneven_planes_warning(const Topology& topology) {
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    if (topology.is_endpoint(id)) continue;
    std::map<PlaneId, std::uint32_t> up_counts;
    for (const ArcId arc : topology.arcs_from(id))
      if (topology.node(topology.head(arc)).layer > topology.node(id).layer)
        ++up_counts[topology.plane(arc)];
    if (up_counts.empty()) continue;
    const auto [fewest, most] =
        std::ranges::minmax_element(up_counts, {}, [](const auto& entry) { return entry.second; });
    if (fewest->second < most->second)
      return fmt::format(
          "switch {} has {} links up in one plane and {} in another: a link is simulated as "
          "serving one plane, so times are too long where real links would serve both",
          topology.node(id).name, fewest->second, most->second);
  }
  return std::nullopt;
}

}  // namespace

Hardware count_hardware(const Topology& topology) {
  const std::vector<std::uint32_t> cables = cables_by_link(topology);
  const SwitchPlan plan = plan_switches(topology, cables);
  Hardware hardware{.radix = plan.radix};
  for (LinkId id = 0; id < topology.link_count(); ++id)
    if (cables[id] > 0)
      hardware.cables[{topology.link(id).role, cable_rate_gbps(topology, id)}] += cables[id];
  for (const SwitchPlan::Box& box : plan.boxes) ++hardware.switches[box.rate_gbps];
  for (const SwitchPlan::Clos& clos : plan.networks) {
    hardware.switches[clos.rate_gbps] += clos.tree.switch_count();
    const auto& tiers = clos.tree.tiers();
    for (std::size_t tier = 0; tier + 1 < tiers.size(); ++tier)
      hardware.cables[{std::string(generators::SwitchTree::role_above(tier)), clos.rate_gbps}] +=
          tiers[tier].switch_count() * tiers[tier].up_count;
  }
  for (const auto& [rate_gbps, count] : hardware.switches) hardware.physical_switch_count += count;
  for (const auto& [kind, count] : hardware.cables)
    if (is_bought(kind.first)) hardware.cable_count += count;
  return hardware;
}

std::vector<std::string> switch_warnings(const Topology& topology) {
  const SwitchPlan plan = plan_switches(topology, cables_by_link(topology));
  std::vector<std::string> warnings;
  if (auto uneven = uneven_planes_warning(topology)) warnings.push_back(*std::move(uneven));
  if (plan.networks.empty()) return warnings;
  const auto& largest = *std::ranges::max_element(plan.networks, {}, &SwitchPlan::Clos::port_count);
  const std::size_t other_count = plan.networks.size() - 1;
  warnings.push_back(fmt::format(
      "switch {} has {} ports and the radix is {}{}: it is simulated as one perfect crossbar, "
      "without the hops and collisions of the {} switches that it takes; {}raise radix if such a "
      "switch exists",
      topology.node(largest.node).name, largest.port_count, plan.radix,
      other_count == 0
          ? ""
          : fmt::format(" ({} too large)", count_of(other_count, "other is", "others are")),
      largest.tree.switch_count(),
      topology.data().family.kind == Family().kind ? ""
                                                   : "add switches=physical to the spec, or "));
  return warnings;
}

}  // namespace fabricscope
