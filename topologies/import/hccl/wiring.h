#pragma once

#include "topologies/import/hccl/site.h"

namespace fabricscope::hccl {

/// The links that start at a site's ranks, on all layers and in the order of their edges. Warns of
/// each port and edge that should give a link and does not.
std::vector<Wire> wire_site(const Site& site);

}  // namespace fabricscope::hccl
