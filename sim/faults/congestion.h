#pragma once

#include <vector>

#include "model/routing/path_space.h"
#include "sim/faults/fault.h"

namespace fabricscope {

/// The routable paths of a congestion fault's flows. Those of each direction meet on the fault's
/// link and keep apart elsewhere as far as the fabric allows. A direction that they could not
/// overload gets none: an endpoint that forwards nothing, for one, paces its own flows.
std::vector<Path> congestion_paths(const Fabric& fabric, const Fault& fault, std::uint64_t seed);

}  // namespace fabricscope
