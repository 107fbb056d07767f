#pragma once

#include "analysis/discovery/discover.h"
#include "analysis/discovery/matching/differences.h"

namespace fabricscope {

/// Matches a discovery to the intended fabric and returns how the wiring differs. The discovered
/// topology takes over switch names, ports, labels, locations, rates and physics, and gains the
/// planned cables that hide behind one traced link, as a bundle. With no difference it also takes
/// the order, coordinates, routing and family. Endpoints keep the backend's names.
std::vector<CablingDifference> match_expected(Discovery& result, const Topology& expected);

}  // namespace fabricscope
