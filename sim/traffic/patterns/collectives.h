#pragma once

#include "sim/traffic/patterns/pattern.h"

namespace fabricscope::collectives {

using Ranks = std::span<const NodeId>;

/// A flow from each rank to the next, and last of all one from the last rank to the first.
std::vector<Flow> to_next(Ranks ranks, std::uint64_t size_bytes);
/// A flow from each rank to each other one.
std::vector<Flow> to_all(Ranks ranks, std::uint64_t size_bytes);

/// Whole bytes, and at least one.
std::uint64_t whole_bytes(double bytes);

/// Needs two ranks or more.
Schedule schedule(const Operation& operation, Ranks ranks, const Topology& topology);

/// The reduce-scatter of a buffer. The same steps, last first, are its all-gather.
Schedule ring_scatter(Ranks ranks, double bytes);
Schedule halving_scatter(Ranks ranks, double bytes);
Schedule direct_scatter(Ranks ranks, double bytes);
/// These two throw InputError where the ranks lack the structure.
Schedule hierarchical_scatter(Ranks ranks, double bytes, const Topology& topology);
Schedule per_dimension_scatter(Ranks ranks, double bytes, const Topology& topology);

/// From parent to child, in two binary trees of which the leaves of one are the other's inner
/// nodes.
std::vector<Flow> double_tree_edges(Ranks ranks);

/// Pipelines of chunks. The root is the first rank.
Schedule chain_broadcast(Ranks ranks, double bytes);
Schedule tree_broadcast(Ranks ranks, double bytes);
Schedule tree_all_reduce(Ranks ranks, double bytes);

}  // namespace fabricscope::collectives
