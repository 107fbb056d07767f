#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "analysis/diagnosis/tuning.h"
#include "model/graph/ids.h"

namespace fabricscope::diagnosing {

/// Learns how often probes are slow for a moment and recover by themselves: in the whole fabric,
/// and at each endpoint. A delay of such a size must last longer before it is believed.
class Hiccups {
 public:
  explicit Hiccups(const Tuning::Delay& tuning) : tuning_(tuning) {}

  /// Once a round, before the rest.
  void begin_round(std::size_t probe_count, std::size_t endpoint_count);
  /// A probe was slow by at least this much for some rounds, and is not now.
  void add(NodeId src, NodeId dst, double excess_ns, std::uint32_t round_count, bool has_lasted);
  /// The rounds in a row that it takes for chance not to explain such an excess.
  std::uint32_t rounds_needed(NodeId src, NodeId dst, double excess_ns) const;

 private:
  /// Slow rounds by the binary logarithm of their excess in nanoseconds.
  using Sizes = std::array<double, 32>;
  double count_like(const Sizes& sizes, double excess_ns) const;

  const Tuning::Delay& tuning_;
  /// What this round counts for. It grows, so that the past fades without being touched.
  double weight_ = 1;
  double probe_count_ = 0;
  /// Weighted probe rounds: of all, and of a mean endpoint.
  double all_rounds_ = 0;
  double endpoint_rounds_ = 0;
  Sizes all_{};
  std::unordered_map<NodeId, Sizes> endpoints_;
};

}  // namespace fabricscope::diagnosing
