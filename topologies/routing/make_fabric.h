#pragma once

#include "model/routing/path_space.h"

namespace fabricscope {

/// Derives the routes from the topology's own data, so that an export reloads with the same paths.
/// Throws InputError where that data does not support its kind of routing:
///
/// - `shortest-path` takes any graph.
/// - `dimension-order` needs equally many coordinates on every node. Of the shortest ways on, it
///   keeps those along the lowest dimension.
/// - `cle` needs the SG2262 wiring that topologies/sg2262/wiring.h describes.
Fabric make_fabric(Topology topology);

}  // namespace fabricscope
