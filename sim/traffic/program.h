#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/traffic/patterns/pattern.h"

namespace fabricscope {

/// Waits for other phases, computes, and then communicates.
struct Phase {
  std::string name;
  /// Indices of the phases that must end first.
  std::vector<std::uint32_t> after;
  Duration compute{};
  Schedule schedule;
  /// What the schedule carries out, if it is a pattern, with the ranks of each group.
  std::optional<Operation> operation;
  std::uint32_t group_size = 0;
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

  std::uint64_t flow_count() const {
    std::uint64_t count = flows.entries.size();
    for (const Phase& phase : phases) count += phase.schedule.flow_count();
    return count;
  }
};

}  // namespace fabricscope
