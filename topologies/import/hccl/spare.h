#pragma once

#include "topologies/import/hccl/site.h"

namespace fabricscope::hccl {

/// The direct links by which the spare NPU reaches the neighbours of the NPU that it replaces.
/// None, with a warning, where the files lack the backup planes that HCCL makes them from.
std::vector<Wire> spare_wires(const Site& site);

}  // namespace fabricscope::hccl
