#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/graph/topology.h"
#include "sim/traffic/patterns/schedule.h"

namespace fabricscope {

inline constexpr std::uint64_t max_message_bytes = std::uint64_t{1} << 50;

enum class Pattern {
  pair,
  permutation,
  incast,
  send_next,
  send_previous,
  all_to_all,
  all_reduce,
  all_gather,
  reduce_scatter,
  broadcast,
};

enum class Algorithm {
  automatic,
  ring,
  tree,
  halving_doubling,
  hierarchical,
  per_dimension,
  direct,
  /// NCCL's channels, which are its `ring` and `tree`, with hosts that cost nothing.
  rail_ring,
  rail_tree
};

/// NCCL's, from the least latency to the highest rate.
enum class Protocol { ll, ll128, simple };

/// In the order of the enumerations.
std::span<const std::string_view> pattern_names();
std::span<const std::string_view> algorithm_names();
std::string_view name_of(Pattern pattern);
std::string_view name_of(Algorithm algorithm);
std::string_view name_of(Protocol protocol);
/// These throw InputError with the nearest valid name.
Pattern pattern_named(std::string_view name);
Algorithm algorithm_named(std::string_view name);
/// A size from 1 byte to max_message_bytes. Throws InputError.
std::uint64_t checked_message_bytes(std::uint64_t size_bytes);

/// Its size is that of the whole buffer, and it takes an algorithm. Otherwise the size is per flow.
constexpr bool is_collective(Pattern pattern) { return pattern >= Pattern::all_reduce; }

/// One use of a pattern by a group of ranks.
struct Operation {
  Pattern pattern = Pattern::pair;
  std::uint64_t size_bytes = 0;
  Algorithm algorithm = Algorithm::automatic;
  /// Ranks within the group. The sender of a pair or a broadcast is the first by default, the
  /// receiver of an incast the first too, and that of a pair the last.
  std::optional<std::uint32_t> src;
  std::optional<std::uint32_t> dst;
  /// Whether send-next and send-previous join the last rank and the first.
  bool wraps = true;
  std::uint64_t seed = 1;
  /// Set by a library that has protocols.
  std::optional<Protocol> protocol;
};

/// The steps of an operation among these endpoints, in rank order. A collective needs a definite
/// algorithm, up to `direct`. Throws InputError where that does not fit the pattern or the ranks.
Schedule schedule_of(const Operation& operation, std::span<const NodeId> ranks,
                     const Topology& topology);

/// What nccl-tests prints for an operation that took this long, in GB/s.
struct Bandwidths {
  double algorithm = 0;
  double bus = 0;
};
Bandwidths bandwidths_of(const Operation& operation, std::size_t rank_count, Duration time);

}  // namespace fabricscope
