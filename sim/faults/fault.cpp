#include "sim/faults/fault.h"

#include <array>

namespace fabricscope {

std::span<const std::string_view> fault_kind_names() {
  static constexpr std::array<std::string_view, 13> names{
      "link_down",   "link_flap",   "link_loss",    "link_delay",    "link_degrade",
      "switch_down", "switch_loss", "blackhole",    "endpoint_loss", "congestion",
      "pfc_storm",   "host_slow",   "agent_restart"};
  return names;
}

std::string_view name_of(FaultKind kind) { return fault_kind_names()[static_cast<int>(kind)]; }

bool takes_links_down(FaultKind kind) {
  return kind == FaultKind::link_down || kind == FaultKind::link_flap ||
         kind == FaultKind::switch_down;
}

bool sits_on_link(FaultKind kind) {
  return kind == FaultKind::blackhole || !(hits_forwarding(kind) || hits_endpoint(kind));
}

bool sits_on_node(FaultKind kind) {
  return kind == FaultKind::pfc_storm || hits_forwarding(kind) || hits_endpoint(kind);
}

bool hits_forwarding(FaultKind kind) {
  return kind == FaultKind::switch_down || kind == FaultKind::switch_loss ||
         kind == FaultKind::blackhole;
}

bool hits_endpoint(FaultKind kind) {
  return kind == FaultKind::endpoint_loss || kind == FaultKind::host_slow ||
         kind == FaultKind::agent_restart;
}

std::optional<std::uint32_t> end_round(const Fault& fault) {
  if (!fault.until_round && fault.kind == FaultKind::agent_restart) return fault.from_round + 1;
  return fault.until_round;
}

std::vector<ArcId> arcs_of(const Fault& fault, const Topology& topology) {
  if (fault.link && fault.direction_from)
    return {topology.arc_from(*fault.direction_from, *fault.link)};
  if (fault.link) return {forward_arc(*fault.link), backward_arc(*fault.link)};
  std::vector<ArcId> arcs;
  if (fault.node)
    for (const ArcId arc : topology.arcs_from(*fault.node)) arcs.push_back(opposite(arc));
  return arcs;
}

}  // namespace fabricscope
