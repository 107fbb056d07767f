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
  /// Otherwise only some endpoints were searched from, and both are lower bounds.
  bool exact = true;
};

/// Some seconds of searching.
inline constexpr double default_reach_step_count = 2e9;

/// Stops, with a warning, as soon as it is plain that all searches would follow more arcs than
/// this.
Reach measure_reach(const Topology& topology, double max_step_count = default_reach_step_count);

}  // namespace fabricscope
