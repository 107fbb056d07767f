#pragma once

#include <optional>

#include "analysis/discovery/discover.h"
#include "analysis/discovery/lldp/lldp_files.h"
#include "analysis/discovery/matching/differences.h"

namespace fabricscope {

/// Matches a discovery to the intended fabric and returns how the wiring differs. The discovered
/// topology takes over switch names, ports, labels, locations, rates and physics, and gains the
/// planned cables that hide behind one traced link, as a bundle. With no difference it also takes
/// the order, coordinates, routing and family. Endpoints keep the backend's names.
/// LLDP is applied first, and its ports are checked against the plan's.
std::vector<CablingDifference> match_expected(Discovery& result, const Topology& expected,
                                              const std::optional<LldpRecords>& lldp);

}  // namespace fabricscope
