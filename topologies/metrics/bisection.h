#pragma once

#include "model/graph/topology.h"

namespace fabricscope {

/// The least total rate, one way, of links whose removal parts the endpoints into two halves.
/// Finding it is NP-hard in general, so it comes as two bounds.
struct Bisection {
  /// The narrowest cut found: an upper bound.
  double gbps = 0;
  /// Proved by a flow that every such cut must carry, or by trying them all.
  double lower_bound_gbps = 0;

  bool exact() const { return lower_bound_gbps == gbps; }
};

Bisection measure_bisection(const Topology& topology);

}  // namespace fabricscope
