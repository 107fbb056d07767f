#include "sim/traffic/patterns/pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/error.h"
#include "model/basics/random.h"
#include "model/basics/text.h"
#include "sim/traffic/patterns/collectives.h"

namespace fabricscope {
namespace {

std::size_t index_of_name(std::string_view what, std::string_view name,
                          std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, to_lower(name));
  if (found == names.end())
    throw InputError(fmt::format("unknown {} {}; {}", what, quote(name), suggest(name, names)));
  return found - names.begin();
}

/// One random cycle through all ranks, so that none sends to itself.
std::vector<Flow> permutation_flows(const Operation& operation, std::span<const NodeId> ranks) {
  std::vector<NodeId> targets(ranks.begin(), ranks.end());
  Random random(mix(operation.seed, ranks.front()));
  for (std::size_t i = targets.size() - 1; i > 0; --i)
    std::swap(targets[i], targets[random.below(i)]);
  std::vector<Flow> flows;
  for (std::size_t i = 0; i < ranks.size(); ++i)
    flows.push_back({ranks[i], targets[i], operation.size_bytes});
  return flows;
}

std::vector<Flow> shift_flows(const Operation& operation, std::span<const NodeId> ranks) {
  std::vector<Flow> flows = collectives::to_next(ranks, operation.size_bytes);
  if (!operation.wraps) flows.pop_back();
  if (operation.pattern == Pattern::send_previous)
    for (Flow& flow : flows) std::swap(flow.src, flow.dst);
  return flows;
}

std::vector<Flow> point_to_point_flows(const Operation& operation, std::span<const NodeId> ranks) {
  std::vector<Flow> flows;
  switch (operation.pattern) {
    case Pattern::pair: {
      const std::size_t last = ranks.size() - 1;
      const std::size_t src = operation.src.value_or(operation.dst == 0U ? last : 0);
      const std::size_t dst = operation.dst.value_or(src == last ? 0 : last);
      if (src == dst) throw InputError("a pair needs two different endpoints; change one of them");
      return {{ranks[src], ranks[dst], operation.size_bytes}};
    }
    case Pattern::incast:
      for (const NodeId src : ranks)
        if (const NodeId dst = ranks[operation.dst.value_or(0)]; src != dst)
          flows.push_back({src, dst, operation.size_bytes});
      return flows;
    case Pattern::permutation:
      return permutation_flows(operation, ranks);
    case Pattern::all_to_all:
      return collectives::to_all(ranks, operation.size_bytes);
    default:
      return shift_flows(operation, ranks);
  }
}

}  // namespace

std::span<const std::string_view> pattern_names() {
  static constexpr std::array<std::string_view, 10> names{
      "pair",       "permutation", "incast",     "send-next",      "send-previous",
      "all-to-all", "all-reduce",  "all-gather", "reduce-scatter", "broadcast"};
  return names;
}

std::span<const std::string_view> algorithm_names() {
  static constexpr std::array<std::string_view, 9> names{
      "auto",          "ring",   "tree",      "halving-doubling", "hierarchical",
      "per-dimension", "direct", "rail-ring", "rail-tree"};
  return names;
}

std::string_view name_of(Pattern pattern) { return pattern_names()[static_cast<int>(pattern)]; }

std::string_view name_of(Algorithm algorithm) {
  return algorithm_names()[static_cast<int>(algorithm)];
}

std::string_view name_of(Protocol protocol) {
  static constexpr std::array<std::string_view, 3> names{"LL", "LL128", "Simple"};
  return names.at(static_cast<std::size_t>(protocol));
}

Pattern pattern_named(std::string_view name) {
  return static_cast<Pattern>(index_of_name("pattern", name, pattern_names()));
}

Algorithm algorithm_named(std::string_view name) {
  return static_cast<Algorithm>(index_of_name("algorithm", name, algorithm_names()));
}

std::uint64_t checked_message_bytes(std::uint64_t size_bytes) {
  if (size_bytes == 0 || size_bytes > max_message_bytes)
    throw InputError(fmt::format("the size must be from 1 byte to {}, not {}",
                                 format_size(max_message_bytes), format_size(size_bytes)));
  return size_bytes;
}

Schedule schedule_of(const Operation& operation, std::span<const NodeId> ranks,
                     const Topology& topology) {
  if (ranks.size() < 2) return {};
  if (is_collective(operation.pattern)) return collectives::schedule(operation, ranks, topology);
  Schedule schedule;
  schedule.add(point_to_point_flows(operation, ranks));
  return schedule;
}

Bandwidths bandwidths_of(const Operation& operation, std::size_t rank_count, Duration time) {
  const auto count = static_cast<double>(rank_count);
  const double rate = static_cast<double>(operation.size_bytes) / to_ns(time);
  switch (operation.pattern) {
    case Pattern::all_reduce:
      return {rate, rate * 2 * (count - 1) / count};
    case Pattern::all_gather:
    case Pattern::reduce_scatter:
      return {rate, rate * (count - 1) / count};
    case Pattern::all_to_all:
    case Pattern::incast:
      return {rate * count, rate * (count - 1)};
    default:
      return {rate, rate};
  }
}

}  // namespace fabricscope
