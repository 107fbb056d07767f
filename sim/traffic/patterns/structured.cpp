#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/basics/error.h"
#include "sim/traffic/patterns/collectives.h"

namespace fabricscope::collectives {
namespace {

using RankSets = std::vector<std::vector<NodeId>>;

/// Up to this many ranks exchange directly inside a server or domain, and use a ring across them.
constexpr std::size_t small_set = 16;

/// Sets in the order of their first members.
template <typename KeyOf>
RankSets sets_by(Ranks ranks, const KeyOf& key_of) {
  std::map<std::decay_t<decltype(key_of(NodeId{}))>, std::size_t> numbers;
  RankSets sets;
  for (const NodeId rank : ranks) {
    const auto [place, is_new] = numbers.try_emplace(key_of(rank), sets.size());
    if (is_new) sets.emplace_back();
    sets[place->second].push_back(rank);
  }
  return sets;
}

RankSets local_sets(Ranks ranks, const Topology& topology) {
  for (const auto field : {&Node::server, &Node::domain}) {
    RankSets sets = sets_by(ranks, [&](NodeId rank) { return topology.node(rank).*field; });
    const auto is_like_first = [&](const auto& set) { return set.size() == sets.front().size(); };
    if (sets.size() > 1 && sets.size() < ranks.size() && std::ranges::all_of(sets, is_like_first))
      return sets;
  }
  throw InputError(
      "the hierarchical algorithm needs two or more servers, leaves, boards or clusters with "
      "equally many ranks, at least two, in each; change the ranks or use another algorithm");
}

/// For each dimension along which the ranks differ, the lines of ranks in order of position.
std::vector<RankSets> grid_lines(Ranks ranks, const Topology& topology) {
  const auto place_of = [&](NodeId rank) -> const auto& { return topology.node(rank).coordinates; };
  const std::size_t axis_count = place_of(ranks.front()).size();
  bool is_grid =
      sets_by(ranks, place_of).size() == ranks.size() &&
      std::ranges::all_of(ranks, [&](NodeId rank) { return place_of(rank).size() == axis_count; });
  std::vector<RankSets> dimensions;
  for (std::size_t axis = 0; is_grid && axis < axis_count; ++axis) {
    std::set<int> positions;
    for (const NodeId rank : ranks) positions.insert(place_of(rank)[axis]);
    RankSets lines = sets_by(ranks, [&](NodeId rank) {
      std::vector<int> others = place_of(rank);
      others[axis] = 0;
      return others;
    });
    is_grid = lines.size() * positions.size() == ranks.size();
    for (auto& line : lines)
      std::ranges::sort(line, {}, [&](NodeId rank) { return place_of(rank)[axis]; });
    if (positions.size() > 1) dimensions.push_back(std::move(lines));
  }
  if (!is_grid)
    throw InputError(
        "the per-dimension algorithm needs ranks whose coordinates fill a grid, as on a torus or a "
        "HammingMesh; change the ranks or use another algorithm");
  return dimensions;
}

void add_both_ways(const RankSets& lines, std::uint64_t size_bytes, std::vector<Flow>& flows) {
  for (const auto& line : lines) {
    for (const Flow& flow : to_next(line, size_bytes)) {
      flows.push_back(flow);
      flows.push_back({flow.dst, flow.src, size_bytes, 0, first_source_port + 1});
    }
  }
}

}  // namespace

Schedule hierarchical_scatter(Ranks ranks, double bytes, const Topology& topology) {
  const RankSets sets = local_sets(ranks, topology);
  const std::size_t set_size = sets.front().size();
  std::vector<Schedule> inside;
  for (const auto& set : sets)
    inside.push_back(set_size <= small_set ? direct_scatter(set, bytes) : ring_scatter(set, bytes));

  const double part = bytes / static_cast<double>(set_size);
  std::vector<Schedule> across;
  for (std::size_t place = 0; place < set_size; ++place) {
    std::vector<NodeId> peers;
    for (const auto& set : sets) peers.push_back(set[place]);
    across.push_back(sets.size() <= small_set ? ring_scatter(peers, part)
                                              : halving_scatter(peers, part));
  }
  Schedule steps = in_lockstep(std::move(inside));
  steps.append(in_lockstep(std::move(across)));
  return steps;
}

/// The buffer is cut into one part for each dimension. Each part goes through rings along all the
/// dimensions, both ways, starting with its own, so that every port is busy all the time. A short
/// ring spreads its bytes over as many steps as the longest takes.
Schedule per_dimension_scatter(Ranks ranks, double bytes, const Topology& topology) {
  const std::vector<RankSets> dimensions = grid_lines(ranks, topology);
  const std::size_t count = dimensions.size();
  std::size_t step_count = 0;
  for (const RankSets& lines : dimensions) step_count = std::max(step_count, lines[0].size() - 1);

  std::vector<double> parts(count, bytes / static_cast<double>(count));
  Schedule steps;
  for (std::size_t stage = 0; stage < count; ++stage) {
    std::vector<Flow> flows;
    for (std::size_t part = 0; part < count; ++part) {
      const RankSets& lines = dimensions[(part + stage) % count];
      const double kept = parts[part] / static_cast<double>(lines[0].size());
      add_both_ways(lines, whole_bytes((parts[part] - kept) / static_cast<double>(2 * step_count)),
                    flows);
      parts[part] = kept;
    }
    steps.add(std::move(flows), step_count);
  }
  return steps;
}

}  // namespace fabricscope::collectives
