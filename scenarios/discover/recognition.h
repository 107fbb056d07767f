#pragma once

#include <optional>
#include <span>

#include "analysis/discovery/discover.h"

namespace fabricscope {

/// The topology with its family, coordinates, domains, roles and routing, if it is isomorphic to a
/// fabric that a spec generates. The paths decide the order of a torus's dimensions.
std::optional<Topology> recognise_family(const Topology& topology,
                                         std::span<const TracedPath> paths);

}  // namespace fabricscope
