#pragma once

#include "analysis/discovery/matching/wiring_graph.h"

namespace fabricscope::discovery {

struct Alignment {
  NodeMap map;
  /// By node of `from`: whether the anchors and the wiring leave other nodes that fit as well.
  std::vector<bool> is_arbitrary;
};

/// Extends the anchors to a map under which few links differ. It is exact where the graphs are
/// isomorphic, and otherwise the best of several greedy attempts, with no proof of the fewest.
/// Twins in `to` go to the nodes of `from` in the order that `twin_order` lists them.
Alignment align(WiringGraph from, WiringGraph to, const NodeMap& anchors,
                std::span<const NodeId> twin_order);

}  // namespace fabricscope::discovery
