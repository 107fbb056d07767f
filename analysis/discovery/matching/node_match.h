#pragma once

#include "analysis/discovery/matching/alignment.h"

namespace fabricscope::discovery {

struct NodeMatch {
  /// The expected fabric without its management network, and with each host's cables grouped into
  /// endpoints as that host was found to have them.
  Topology plan;
  /// From the found nodes to those of `plan`.
  Alignment alignment;
};

/// Says which found node is which expected one. The endpoints of a host that both name stay
/// together, however each names its NICs.
NodeMatch match_nodes(const Topology& found, const Topology& expected);

}  // namespace fabricscope::discovery
