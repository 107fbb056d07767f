#pragma once

#include <span>

#include "model/graph/topology.h"
#include "model/probing/diagnosis.h"

namespace fabricscope {

/// Gives each open finding its stakes. Those of a group are the worst of its members', with the
/// hosts of all. They follow the cables: routing that cannot adapt may cut off more.
void add_stakes(const Topology& topology, std::span<Finding> findings);

/// A sentence each: the hosts, the capacity and what is cut off, and any slowdown.
std::vector<std::string> describe(const Stakes& stakes, bool is_down);

}  // namespace fabricscope
