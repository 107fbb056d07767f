#pragma once

#include <vector>

#include "analysis/discovery/discover.h"
#include "analysis/discovery/paced_tracer.h"

namespace fabricscope::discovery {

/// Makes one switch of those that were found once in each plane, where a trace can go from one
/// plane to an endpoint's interface in another, as between the dies of SG2262 chips. Such a trace
/// enters the last switch at an address of the first plane, and leaves it by a link of the second.
///
/// Endpoints must come first in `data`, in the backend's order, and answer traces themselves.
/// Returns how many switches beyond the joined ones no trace can join, and so may be there twice.
std::size_t join_planes(PacedTracer& tracer, TopologyData& data, std::vector<TracedPath>& paths);

}  // namespace fabricscope::discovery
