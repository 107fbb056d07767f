#pragma once

#include "analysis/discovery/lldp/lldp_graph.h"

namespace fabricscope::discovery {

/// Which LLDP chassis is which traced switch. Nothing is guessed: spines that all hang on the same
/// leaves stay unidentified unless an address tells them apart.
struct ChassisMatch {
  /// By node: its box, or none.
  std::vector<std::uint32_t> boxes;
  /// By box: the switches that it may be, ascending. One for an identified box.
  std::vector<std::vector<NodeId>> candidates;
};

ChassisMatch match_chassis(const LldpGraph& lldp, const Topology& topology);

}  // namespace fabricscope::discovery
