#pragma once

#include <optional>

#include "model/graph/topology.h"

namespace fabricscope::metrics {

/// The load when every endpoint sends at its full rate to the top tier of a tree of switches, and
/// each node splits what it gets over its links up in proportion to their rates.
struct TreeLoad {
  /// Load over rate on the busiest link between two switches; zero where there is none.
  double switch_link_load = 0;
  /// A rate at which the endpoints can send in any permutation at once. It is zero unless all of
  /// them spread over the top tier alike, so that one's way up meets another's way down.
  double permutation_gbps = 0;
};

/// Nothing where a link stays within a tier. Scale-up networks are left out.
std::optional<TreeLoad> load_tree(const Topology& topology);

/// The rate of an arc, or an even share of it for accelerators that share a NIC: those have no port
/// of their own, and one port of their switch between them.
double own_rate_gbps(const Topology& topology, ArcId arc);

}  // namespace fabricscope::metrics
