#pragma once

#include "model/graph/topology.h"

namespace fabricscope::discovery {

/// Sets each switch's layer to its distance from the nearest endpoint.
void assign_layers(TopologyData& data);

/// Finds leaves, pods and groups of directly wired endpoints, and the class of links that have
/// none.
void assign_domains_and_roles(TopologyData& data);

}  // namespace fabricscope::discovery
