#pragma once

#include "analysis/discovery/discover.h"

namespace fabricscope::discovery {

/// For each link of a torus or mesh, the place of its dimension in the order in which the paths
/// cross the dimensions. All are 0 where the paths keep to no order.
std::vector<std::uint32_t> dimension_order(const Topology& topology,
                                           std::span<const TracedPath> paths);

}  // namespace fabricscope::discovery
