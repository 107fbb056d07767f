#pragma once

#include <string_view>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// The physical ports that an arc leaves through. They point into the topology.
std::vector<std::string_view> tail_ports(const Topology& topology, ArcId arc);

/// Whether a counter's `port` is of the arc's tail: its link's name, or a list that has one of its
/// ports. No port, or any on a node with one link, means all of the node's.
bool is_counted_port(const Topology& topology, ArcId arc, std::string_view port);

/// The other links that hold one of this link's physical ports, ascending.
std::vector<LinkId> links_sharing_ports(const Topology& topology, LinkId link);

}  // namespace fabricscope
