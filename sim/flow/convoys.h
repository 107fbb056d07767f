#pragma once

#include <span>
#include <vector>

#include "sim/flow/routes/route_finder.h"

namespace fabricscope::sharing {

/// A flow that is about to start, with the wire bytes that it has left.
struct Cargo {
  NodeId src;
  NodeId dst;
  SourcePort sport;
  double bytes;
};

/// Flows that move in step as one stream, and so end together.
struct Convoy {
  /// Indices into the cargo.
  std::vector<std::uint32_t> members;
  /// The stream's size: the mean of its members.
  double bytes = 0;
  std::vector<Share> shares;
};

/// Merges flows of like size that cross like bottlenecks, where a list of links for each flow would
/// be too large. Links are classed by their load, and flows by the busiest classes that they cross:
/// in a symmetric fabric such flows have equal rates at all times. Load is pushed down one graph
/// per destination, so the cargo should be sorted by destination.
///
/// Flows that have no route, or that cross an arc of no capacity, are in no convoy. Where the
/// classes would have to be coarser than the tolerance, there are no convoys unless `may_coarsen`.
/// `load` is that of all the cargo that has a route.
std::vector<Convoy> form_convoys(std::span<const Cargo> cargo, const ResourceTally& load,
                                 RouteFinder& finder, std::span<const double> arc_capacities,
                                 double tolerance, bool may_coarsen);

/// All the cargo as one convoy, which takes no more routing. None unless its flows are of one size
/// and load no arc of no capacity. All must have routes.
std::vector<Convoy> form_one_convoy(std::span<const Cargo> cargo, const ResourceTally& load,
                                    std::span<const double> arc_capacities);

}  // namespace fabricscope::sharing
