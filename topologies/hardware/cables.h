#pragma once

#include <cstdint>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// A link takes a cable for each of its ports. A port that several links hold counts for the first
/// of them that leads to a switch, or else for the first.
std::vector<std::uint32_t> cables_by_link(const Topology& topology);

/// The rate of one cable of a link: the ports of a group divide the link's rate.
double cable_rate_gbps(const Topology& topology, LinkId link);

}  // namespace fabricscope
