#pragma once

#include <memory>

#include "model/routing/path_space.h"

namespace fabricscope::routing {

/// The same routes, whose PathSpace::weighted deals traffic by the capacity that is left.
///
/// A way on weighs the rate that its link has left, times the *health* of the node that it leads
/// to. A node's health is the weight of all its ways on, over the rate of those that it has on the
/// healthy fabric. As in a switch, weights become a table of equal slots.
std::shared_ptr<const PathSpace> with_weights(const Fabric& healthy);

}  // namespace fabricscope::routing
