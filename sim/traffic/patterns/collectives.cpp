#include "sim/traffic/patterns/collectives.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/basics/error.h"

namespace fabricscope::collectives {
namespace {

Schedule reduce_scatter(Algorithm algorithm, Ranks ranks, double bytes, const Topology& topology) {
  switch (algorithm) {
    case Algorithm::ring:
      return ring_scatter(ranks, bytes);
    case Algorithm::halving_doubling:
      return halving_scatter(ranks, bytes);
    case Algorithm::hierarchical:
      return hierarchical_scatter(ranks, bytes, topology);
    case Algorithm::per_dimension:
      return per_dimension_scatter(ranks, bytes, topology);
    default:
      FABRICSCOPE_CHECK(algorithm == Algorithm::direct);
      return direct_scatter(ranks, bytes);
  }
}

std::vector<NodeId> starting_at(Ranks ranks, std::size_t root) {
  std::vector<NodeId> rotated(ranks.size());
  std::ranges::rotate_copy(ranks, ranks.begin() + static_cast<std::ptrdiff_t>(root),
                           rotated.begin());
  return rotated;
}

/// The root deals the buffer out, and an all-gather follows.
Schedule scattered_broadcast(NodeId root, Ranks ranks, double bytes, Schedule all_gather) {
  std::vector<Flow> flows;
  for (const NodeId rank : ranks)
    if (rank != root)
      flows.push_back({root, rank, whole_bytes(bytes / static_cast<double>(ranks.size()))});
  Schedule steps;
  steps.add(std::move(flows));
  steps.append(std::move(all_gather));
  return steps;
}

}  // namespace

std::uint64_t whole_bytes(double bytes) {
  return static_cast<std::uint64_t>(std::max(1.0, std::ceil(bytes - 1e-6)));
}

std::vector<Flow> to_next(Ranks ranks, std::uint64_t size_bytes) {
  std::vector<Flow> flows;
  for (std::size_t i = 0; i < ranks.size(); ++i)
    flows.push_back({ranks[i], ranks[(i + 1) % ranks.size()], size_bytes});
  return flows;
}

std::vector<Flow> to_all(Ranks ranks, std::uint64_t size_bytes) {
  check_step_size(ranks.size() * (ranks.size() - 1));
  std::vector<Flow> flows;
  flows.reserve(ranks.size() * (ranks.size() - 1));
  for (const NodeId dst : ranks)
    for (const NodeId src : ranks)
      if (src != dst) flows.push_back({src, dst, size_bytes});
  return flows;
}

Schedule ring_scatter(Ranks ranks, double bytes) {
  Schedule steps;
  steps.add(to_next(ranks, whole_bytes(bytes / static_cast<double>(ranks.size()))),
            ranks.size() - 1);
  return steps;
}

Schedule direct_scatter(Ranks ranks, double bytes) {
  Schedule steps;
  steps.add(to_all(ranks, whole_bytes(bytes / static_cast<double>(ranks.size()))));
  return steps;
}

/// With a power of two, partners swap halves, the nearest first. Otherwise each rank sends to the
/// one a power of two further on (Bruck's scheme), which moves as few bytes in as few steps.
Schedule halving_scatter(Ranks ranks, double bytes) {
  const std::size_t count = ranks.size();
  const bool swaps = std::has_single_bit(count);
  Schedule steps;
  for (std::size_t span = std::bit_ceil(count) / 2; span > 0; span /= 2) {
    const auto block_count = static_cast<double>(std::min(span, count - span));
    const std::uint64_t size_bytes = whole_bytes(bytes * block_count / static_cast<double>(count));
    std::vector<Flow> flows;
    for (std::size_t i = 0; i < count; ++i)
      flows.push_back(
          {ranks[i], ranks[swaps ? i ^ (count / 2 / span) : (i + span) % count], size_bytes});
    steps.add(std::move(flows));
  }
  return steps;
}

Schedule schedule(const Operation& operation, Ranks ranks, const Topology& topology) {
  const auto bytes = static_cast<double>(operation.size_bytes);
  const Pattern pattern = operation.pattern;
  const std::size_t root = operation.src.value_or(0);
  if (operation.algorithm == Algorithm::tree) {
    if (pattern == Pattern::all_reduce) return tree_all_reduce(ranks, bytes);
    if (pattern == Pattern::broadcast) return tree_broadcast(starting_at(ranks, root), bytes);
    throw InputError(fmt::format(
        "the tree algorithm serves all-reduce and broadcast; for {} use halving-doubling",
        name_of(pattern)));
  }
  if (operation.algorithm == Algorithm::ring && pattern == Pattern::broadcast)
    return chain_broadcast(starting_at(ranks, root), bytes);

  Schedule steps = reduce_scatter(operation.algorithm, ranks, bytes, topology);
  if (pattern == Pattern::all_reduce) steps.append_reversed();
  if (pattern == Pattern::all_gather || pattern == Pattern::broadcast)
    std::ranges::reverse(steps.runs);
  if (pattern != Pattern::broadcast) return steps;
  return scattered_broadcast(ranks[root], ranks, bytes, std::move(steps));
}

}  // namespace fabricscope::collectives
