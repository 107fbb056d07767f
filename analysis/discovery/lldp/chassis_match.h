#pragma once

#include "analysis/discovery/lldp/lldp_graph.h"

namespace fabricscope::discovery {

/// Which LLDP chassis is which traced switch. Spines that all hang on the same leaves stay
/// unidentified unless an address or a likely name tells them apart.
struct ChassisMatch {
  /// By node: its box, or none.
  std::vector<std::uint32_t> boxes;
  /// By box: the switches that it may be, ascending. One for an identified box.
  std::vector<std::vector<NodeId>> candidates;
};

/// `likely_names` is by node, or empty. Among switches that fit equally well, a chassis is taken
/// for the one that is likely to have its name.
ChassisMatch match_chassis(const LldpGraph& lldp, const Topology& topology,
                           std::span<const std::string> likely_names);

}  // namespace fabricscope::discovery
