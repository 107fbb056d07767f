#pragma once

#include <vector>

#include "model/routing/path_space.h"
#include "sim/faults/fault.h"

namespace fabricscope {

/// The paths of flows that others send across an arc. They come from nearby endpoints and keep
/// apart elsewhere, so that a queue stands before the arc. Where endpoints cannot overload it like
/// that, each path is the arc alone: such flows take their share, and wait at their source.
std::vector<Path> cross_paths(const Fabric& fabric, ArcId arc, std::uint32_t flow_count,
                              std::uint64_t seed);

/// False for a fault that sends flows which build no queue, so that no probe could see it.
bool can_probes_see(const Fabric& fabric, const Fault& fault, std::uint64_t seed);

}  // namespace fabricscope
