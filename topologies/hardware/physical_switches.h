#pragma once

#include "model/graph/topology.h"

namespace fabricscope {

/// A generated fabric with exactly the switches and cables that count_hardware finds for it.
///
/// A switch `NAME` with more ports than the radix becomes a Clos network of `NAME_leaf<i>`,
/// `NAME_spine<i>` and so on. Where its links lie in several planes, those inside are dealt to the
/// planes in turn. Switches that share a physical one become the partitions of a `switch<i>`.
/// Endpoints and links keep their ids, and new links follow. Throws InputError beyond the limits.
Topology with_physical_switches(Topology logical);

}  // namespace fabricscope
