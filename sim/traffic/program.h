#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/traffic/patterns/pattern.h"

namespace fabricscope {

/// Sets of ranks that have none in common.
using RankGroups = std::vector<std::vector<NodeId>>;

/// What groups of ranks send, each within itself. There is at least one group.
struct Exchange {
  RankGroups groups;
  /// The steps of all groups side by side. Empty where they only compute.
  Schedule schedule;
  /// What the schedule carries out, if it is a pattern.
  std::optional<Operation> operation;
};

/// Each group of a phase waits, computes, and then communicates.
struct Phase {
  /// Phases of one name are reported as one.
  std::string name;
  /// Indices of the phases that must end first. A group waits for those groups of theirs with which
  /// it shares a rank, or for all where it shares none.
  std::vector<std::uint32_t> after;
  Duration compute{};
  /// Never null. Phases that send the same flows should share one.
  std::shared_ptr<const Exchange> exchange;
  /// How often it communicates in a row.
  std::uint32_t repeat_count = 1;

  std::uint64_t step_count() const { return exchange->schedule.step_count() * repeat_count; }
  std::uint64_t flow_count() const { return exchange->schedule.flow_count() * repeat_count; }
};

/// How often a workload asks one rank for an operation, and for how many bytes in all.
struct OperationTally {
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t size_bytes = 0;
};

/// Flows with times of their own, as read from a file.
struct FlowList {
  static constexpr std::uint32_t no_trigger = UINT32_MAX;

  struct Entry {
    /// Its tag is its index.
    Flow flow;
    Duration start{};
    /// The flow starts when this trigger releases it, instead of at `start`.
    std::uint32_t waits_for = no_trigger;
    /// The triggers that it fires when it has arrived.
    std::vector<std::uint32_t> fires;
  };
  struct Trigger {
    /// The firings that release all of its flows. Absent: each firing releases one.
    std::optional<std::uint32_t> firing_count;
  };

  std::vector<Entry> entries;
  std::vector<Trigger> triggers;
};

/// All the traffic of one simulation.
struct TrafficProgram {
  std::vector<Phase> phases;
  FlowList flows;
  std::uint32_t rank_count = 0;
  /// The name of the library that scheduled it.
  std::string library = "ideal";
  std::uint32_t qp_count = 1;
  /// Those of the first rank, for a workload that was generated or read from a trace.
  std::vector<OperationTally> operations;
  /// What was assumed in making it.
  std::vector<std::string> warnings;

  std::uint64_t flow_count() const {
    std::uint64_t count = flows.entries.size();
    for (const Phase& phase : phases) count += phase.flow_count();
    return count;
  }
};

}  // namespace fabricscope
