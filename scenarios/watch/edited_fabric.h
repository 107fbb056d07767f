#pragma once

#include "scenarios/discover/discover_fabric.h"

namespace fabricscope {

/// The routes of a wiring that was edited: its own where they still fit, or else shortest paths.
Fabric edited_fabric(const Topology& topology);

/// A discovered fabric with the cables that it lacks of its cabling plan, so that they are found to
/// be down and are watched for. Those that no probe could cross are left out.
Fabric with_planned_links(const DiscoveredFabric& found, const Topology& expected);

}  // namespace fabricscope
