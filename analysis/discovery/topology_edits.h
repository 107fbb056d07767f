#pragma once

#include <span>
#include <vector>

#include "analysis/discovery/discover.h"

namespace fabricscope::discovery {

/// Marks a link as part of a bundle until with_link_names names it.
inline constexpr const char* unnamed_bundle = "?";

Node node_of(const EndpointInfo& endpoint);

/// Exchanges a link's ends.
void turn_round(Link& link);

/// Moves node `order[i]` to id i. A node that is left out must have no link.
void reorder_nodes(std::span<const NodeId> order, TopologyData& data,
                   std::vector<TracedPath>& paths);

/// Gives unnamed links names that no other link has, and names each bundle after its two nodes.
Topology with_link_names(TopologyData data);

}  // namespace fabricscope::discovery
