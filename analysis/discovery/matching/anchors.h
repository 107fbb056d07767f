#pragma once

#include "analysis/discovery/matching/wiring_graph.h"

namespace fabricscope::discovery {

/// The nodes that two topologies agree on without a look at their wiring: by name, then by server
/// and device, then by most of their addresses, then by names without their case and domain, then
/// by server and its own or its switch's port. No node is used twice.
NodeMap find_anchors(const Topology& from, const Topology& to);

/// All nodes, by how early they come among their neighbours' ports, going by the ports' addresses.
/// Of nodes that are wired alike, the first in a plan tends to hang on the first ports.
std::vector<NodeId> nodes_in_port_order(const Topology& topology);

}  // namespace fabricscope::discovery
