#pragma once

#include "analysis/discovery/discover.h"
#include "analysis/discovery/lldp/lldp_files.h"

namespace fabricscope {

/// Gives the discovered switches their names and the links their ports, and adds the parallel
/// cables that hide behind one traced link, as a bundle. Warns of what it cannot place. Returns
/// all names of the ports, which among parallel links with addresses may belong to any of them.
/// `likely_names`, by node, choose among switches that LLDP cannot tell apart.
HeardPorts apply_lldp(Discovery& result, const LldpRecords& records,
                      std::span<const std::string> likely_names = {});

}  // namespace fabricscope
