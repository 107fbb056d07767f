#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// Whether a placement is one of `linear`, `spread` and `random`, and not the name of a file.
bool is_placement_rule(std::string_view placement);

/// The endpoint of each rank. `linear` fills server after server, `spread` deals the ranks to the
/// leaves, boards or clusters in turn, and a file lists endpoint names. Throws InputError.
std::vector<NodeId> place_ranks(const Topology& topology, const std::string& placement,
                                std::uint64_t seed);

/// The endpoint that a user means by a name or by a rank. Throws InputError.
NodeId endpoint_of(std::string_view name_or_rank, const Topology& topology,
                   std::span<const NodeId> ranks);

}  // namespace fabricscope
