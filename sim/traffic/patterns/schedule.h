#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/basics/units.h"
#include "sim/world/flow.h"

namespace fabricscope {

/// More flows than this are never started at once.
inline constexpr std::uint64_t max_step_flow_count = 1 << 24;

/// Communication in steps. The flows of a step start together, when those of the last have arrived.
struct Schedule {
  struct Run {
    std::uint32_t step;
    std::uint64_t repeat_count;
  };

  /// What the hosts add to each step.
  struct Cost {
    /// Before its flows start.
    Duration wait{};
    /// They cannot feed its flows to the network in less.
    Duration least{};
  };

  /// The distinct steps, none of them empty.
  std::vector<std::vector<Flow>> steps;
  /// The order in which they are taken.
  std::vector<Run> runs;
  Cost cost;

  /// Does nothing where there are no flows or no repeats.
  void add(std::vector<Flow> flows, std::uint64_t repeat_count = 1);
  void append(Schedule later);
  /// Takes the same steps again, last first.
  void append_reversed();

  std::uint64_t step_count() const;
  std::uint64_t flow_count() const;
};

/// Runs schedules side by side: step i of the result holds step i of each.
Schedule in_lockstep(std::vector<Schedule> parts);

/// The opposite: a schedule for each group, with the flows that its members send.
std::vector<Schedule> split_by_group(const Schedule& schedule,
                                     std::span<const std::vector<NodeId>> groups);

/// For each node up to the last member, the index of its group.
std::vector<std::uint32_t> group_numbers(std::span<const std::vector<NodeId>> groups);
inline constexpr std::uint32_t in_no_group = UINT32_MAX;

/// Throws InputError beyond max_step_flow_count.
void check_step_size(std::uint64_t flow_count);

}  // namespace fabricscope
