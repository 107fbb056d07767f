#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/traffic/patterns/collectives.h"

namespace fabricscope::collectives {
namespace {

/// A chunk passes the stages in order, one each step. The flows have no size yet.
using Stages = std::vector<std::vector<Flow>>;

/// What a link sends during one step's latency: about 2.6 us at 400 Gb/s. It sets the chunk size.
constexpr double bytes_per_latency = 131072;
/// Longer pipelines fill and empty several stages at a time, to keep the distinct steps few.
constexpr std::size_t most_stages = 64;

/// With c chunks, s stages take (c + s - 1) (latency + size / c), which is least at this c.
std::size_t best_chunk_count(std::size_t stage_count, double bytes) {
  const double count = std::sqrt(static_cast<double>(stage_count - 1) * bytes / bytes_per_latency);
  return static_cast<std::size_t>(std::clamp(std::round(count), 1.0, bytes + 1));
}

Schedule pipeline(const Stages& stages, double bytes) {
  const std::size_t stride = (stages.size() + most_stages - 1) / most_stages;
  const std::size_t stage_count = (stages.size() + stride - 1) / stride;
  const std::size_t chunk_count = (best_chunk_count(stages.size(), bytes) + stride - 1) / stride;
  const std::uint64_t chunk_bytes = whole_bytes(bytes / static_cast<double>(chunk_count * stride));
  Schedule steps;
  for (std::size_t step = 0; step < chunk_count + stage_count - 1;) {
    const std::size_t first = step < chunk_count ? 0 : step - chunk_count + 1;
    const std::size_t end = std::min((step + 1) * stride, stages.size());
    std::vector<Flow> flows;
    for (std::size_t stage = first * stride; stage < end; ++stage)
      for (const Flow& flow : stages[stage]) flows.push_back({flow.src, flow.dst, chunk_bytes});
    const bool is_full = first == 0 && end == stages.size();
    const std::size_t count = is_full ? chunk_count - step : 1;
    steps.add(std::move(flows), count * stride);
    step += count;
  }
  return steps;
}

/// Adds the edges of a binary tree whose members are in order, so that odd places are inner nodes,
/// from the root down. Returns the root.
NodeId add_tree(Ranks members, std::size_t depth, Stages& stages) {
  const std::size_t root = std::bit_floor(members.size()) - 1;
  for (const Ranks side : {members.first(root), members.subspan(root + 1)}) {
    if (side.empty()) continue;
    const NodeId child = add_tree(side, depth + 1, stages);
    if (stages.size() <= depth) stages.resize(depth + 1);
    stages[depth].push_back({members[root], child});
  }
  return members[root];
}

/// Two trees, the second shifted by one so that the leaves of one are the inner nodes of the other.
/// Each carries half the data. Returns their roots.
std::pair<NodeId, NodeId> add_double_tree(Ranks members, std::size_t depth, Stages& stages) {
  std::vector<NodeId> shifted(members.size());
  std::ranges::rotate_copy(members, members.begin() + 1, shifted.begin());
  const NodeId first_root = add_tree(members, depth, stages);
  return {first_root, add_tree(shifted, depth, stages)};
}

}  // namespace

std::vector<Flow> double_tree_edges(Ranks ranks) {
  Stages stages;
  add_double_tree(ranks, 0, stages);
  std::vector<Flow> edges;
  for (const auto& stage : stages) edges.insert(edges.end(), stage.begin(), stage.end());
  return edges;
}

Schedule chain_broadcast(Ranks ranks, double bytes) {
  Stages stages;
  for (std::size_t i = 1; i < ranks.size(); ++i) stages.push_back({{ranks[i - 1], ranks[i]}});
  return pipeline(stages, bytes);
}

Schedule tree_broadcast(Ranks ranks, double bytes) {
  Stages stages(1);
  const auto [first, second] = add_double_tree(ranks.subspan(1), 1, stages);
  stages.front() = {{ranks.front(), first}, {ranks.front(), second}};
  return pipeline(stages, bytes / 2);
}

Schedule tree_all_reduce(Ranks ranks, double bytes) {
  Stages down;
  add_double_tree(ranks, 0, down);
  Stages stages(down.rbegin(), down.rend());
  for (auto& stage : stages)
    for (Flow& flow : stage) std::swap(flow.src, flow.dst);
  stages.insert(stages.end(), down.begin(), down.end());
  return pipeline(stages, bytes / 2);
}

}  // namespace fabricscope::collectives
