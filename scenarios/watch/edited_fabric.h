#pragma once

#include "analysis/discovery/matching/differences.h"
#include "model/routing/path_space.h"

namespace fabricscope {

/// The routes of a wiring that was edited: its own where they still fit, or else shortest paths.
Fabric edited_fabric(const Topology& topology);

/// A discovered fabric with the cables that it lacks of its cabling plan, so that they are found to
/// be down and are watched for. Those that no probe could cross are left out.
Fabric with_planned_links(const Fabric& found, std::span<const CablingDifference> differences,
                          const Topology& expected);

}  // namespace fabricscope
