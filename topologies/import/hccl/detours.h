#pragma once

#include "topologies/import/hccl/site.h"

namespace fabricscope::hccl {

/// A server with just two ranks may borrow the links of its idle NPUs: each rank sends to the other
/// through up to three of them. Adds those one-way links, or warns that there are none.
void add_detours(const Site& site, std::vector<Wire>& wires);

}  // namespace fabricscope::hccl
