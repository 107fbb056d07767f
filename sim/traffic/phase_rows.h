#pragma once

#include <span>
#include <vector>

#include "sim/traffic/run/group_order.h"

namespace fabricscope {

/// All phases of one name. Times and steps are the sums of the rank that has most.
struct PhaseRow : PhaseOutcome {
  /// The first of them.
  std::uint32_t phase = 0;
  Duration compute{};
  std::uint64_t step_count = 0;
  std::uint64_t flow_count = 0;
};

/// In the order in which the names first appear.
std::vector<PhaseRow> phase_rows(const TrafficProgram& program,
                                 std::span<const PhaseOutcome> outcomes);

/// The time that a program would take if communication took none.
Duration compute_only_time(const TrafficProgram& program);

}  // namespace fabricscope
