#pragma once

#include <span>
#include <vector>

#include "analysis/planning/port_map.h"

namespace fabricscope::planning {

/// Binds the unbound, mirrored probes that have many paths with whatever paths their traces show.
/// A probe keeps its ends, and takes over the task of any other: a path that tells the same, given
/// the shorter probes. So the rank stays, and n paths cost some 3 sqrt(n) traces in place of 2 n.
/// Returns, for each probe, whether it took part and was left without a task.
std::vector<bool> trade_paths(const ProbeSpace& space, PortMap& ports,
                              std::span<PlannedProbe> probes, std::uint64_t seed);

}  // namespace fabricscope::planning
