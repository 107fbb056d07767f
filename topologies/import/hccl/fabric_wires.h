#pragma once

#include "topologies/import/hccl/site.h"

namespace fabricscope::hccl {

/// Adds the links from one rank to the fabrics of one of its layers.
void add_fabric_wires(const Site& site, std::uint32_t local_id, const Level& level,
                      std::vector<Wire>& wires);

}  // namespace fabricscope::hccl
