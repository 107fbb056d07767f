#pragma once

#include <cstdint>

#include "model/graph/topology.h"

namespace fabricscope {

/// Paths stay in one plane and pass only through nodes that forward.
struct Reach {
  /// Links on the longest shortest path between two endpoints that have a path.
  std::uint32_t diameter = 0;
  /// Unordered.
  std::uint64_t unreachable_pair_count = 0;
};

Reach measure_reach(const Topology& topology);

}  // namespace fabricscope
