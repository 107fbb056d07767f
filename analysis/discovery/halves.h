#pragma once

#include "analysis/discovery/hop_graph.h"

namespace fabricscope::discovery {

/// The switches that traffic was seen to cross in one direction only, by node.
std::vector<bool> one_way_switches(const Survey& survey, const NodePartition& nodes,
                                   const HopGraph& graph);

/// A switch with only two neighbours, such as a spine over two leaves, shows as two halves, one for
/// each direction, that no trace ties together. Joins each half with its mirror image, and returns
/// how often that took a guess among equal candidates.
std::size_t join_halves(const Survey& survey, NodePartition& nodes);

}  // namespace fabricscope::discovery
