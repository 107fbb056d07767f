#pragma once

#include <span>

#include "model/graph/topology.h"

namespace fabricscope::metrics {

/// The least total rate of links that part these endpoints from all other endpoints, with each
/// switch on whichever side suits.
double min_cut_gbps(const Topology& topology, std::span<const NodeId> side);

}  // namespace fabricscope::metrics
