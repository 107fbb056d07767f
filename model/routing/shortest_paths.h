#pragma once

#include <memory>
#include <span>

#include "model/routing/path_space.h"

namespace fabricscope {

/// Shortest-path ECMP within each plane of any graph, around failed links. Distances are found per
/// destination on first use and kept in a bounded cache: there is no table of all pairs.
std::shared_ptr<const PathSpace> shortest_paths(std::shared_ptr<const Topology> topology,
                                                std::span<const LinkId> failed = {});

}  // namespace fabricscope
