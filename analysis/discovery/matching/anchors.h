#pragma once

#include "analysis/discovery/matching/wiring_graph.h"

namespace fabricscope::discovery {

/// The nodes that two topologies agree on without a look at their wiring: by name, then by server
/// and device, then by most of their addresses. No node is used twice.
NodeMap find_anchors(const Topology& from, const Topology& to);

}  // namespace fabricscope::discovery
