#pragma once

#include "analysis/discovery/discover.h"
#include "analysis/discovery/lldp/lldp_files.h"

namespace fabricscope {

/// Gives the discovered switches their names and the links their ports, and adds the parallel
/// cables that hide behind one traced link, as a bundle. Warns of what it cannot place.
void apply_lldp(Discovery& result, const LldpRecords& records);

}  // namespace fabricscope
