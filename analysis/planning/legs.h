#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/planning/draft.h"

namespace fabricscope::planning {

/// Builds short paths out of legs. A leg runs from a prober up to a node, one layer at each step,
/// and a node's layer is its distance from the nearest prober. Nothing here asks the routing, so
/// the caller checks that what it gets is routable.
class Legs {
 public:
  static constexpr std::uint32_t no_layer = UINT32_MAX;

  /// Legs prefer the nodes that `draft` uses least.
  Legs(const ProbeSpace& space, const Draft& draft, std::uint64_t seed);

  std::uint32_t layer(NodeId node) const { return layers_[node]; }
  /// A leg that ends with this arc, from another prober than `shunned` if there is a choice.
  /// Empty where there is none.
  Path ending_with(ArcId arc, std::optional<NodeId> shunned);
  /// A path between probers that crosses this arc, or an empty one. Attempt 0 gives the shortest,
  /// and later ones vary.
  Path across(ArcId arc, std::uint32_t attempt);

 private:
  /// Extends a path from its last node down to a prober.
  bool descend(Path& path, std::optional<NodeId> shunned, bool at_random);
  bool follow_a_probe(Path& path);
  bool step_aside(Path& path);

  const ProbeSpace& space_;
  const Draft& draft_;
  Random random_;
  std::vector<std::uint32_t> layers_;
  /// The usable arcs from each node to the layer below.
  std::vector<std::vector<ArcId>> descents_;
  /// The probers below a node, each counted once for every leg from it.
  std::vector<double> breadths_;
};

}  // namespace fabricscope::planning
