#pragma once

#include <string_view>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// The physical ports that an arc leaves through. They point into the topology.
std::vector<std::string_view> tail_ports(const Topology& topology, ArcId arc);

/// The other links that hold one of this link's physical ports, ascending.
std::vector<LinkId> links_sharing_ports(const Topology& topology, LinkId link);

}  // namespace fabricscope
