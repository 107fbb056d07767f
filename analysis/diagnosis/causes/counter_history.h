#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "analysis/diagnosis/solver/evidence.h"
#include "model/probing/round_record.h"

namespace fabricscope::diagnosing {

/// The ports' counters over the latest rounds.
class CounterHistory {
 public:
  explicit CounterHistory(const Topology& topology) : topology_(topology) {}

  /// Called once for each tick, from 0.
  void add_round(std::span<const CounterRecord> records);
  /// What a node counted between two ticks, inclusive: on one link's ports, or on all.
  Counters sum(NodeId node, std::optional<LinkId> link, Tick first, Tick last) const;
  /// Whether a node counted ECN marks, CNPs or pauses.
  bool saw_queues(NodeId node, Tick first, Tick last) const;
  /// The same for any node, in any of the rounds that are kept.
  bool saw_any_queue() const;
  /// How many of those a node counted in a round, or else all nodes together.
  std::uint64_t queue_sign_count(std::optional<NodeId> node, Tick tick) const;
  /// Whether any of these nodes received pauses.
  bool were_paused(std::span<const NodeId> nodes, Tick first, Tick last) const;
  /// Whether the ports of several links counted CRC errors in a round, as healthy ones do only
  /// under traffic.
  bool has_traffic(Tick tick) const;

 private:
  const Topology& topology_;
  Tick oldest_ = 0;
  /// By round, as `rounds_`.
  std::deque<std::uint64_t> queue_sign_totals_;
  /// Each by ascending endpoint.
  std::deque<std::vector<CounterRecord>> rounds_;
};

}  // namespace fabricscope::diagnosing
