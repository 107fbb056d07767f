#pragma once

#include <span>

#include "analysis/report/plan_reach.h"
#include "model/io/json_writer.h"
#include "model/probing/round_record.h"

namespace fabricscope::report {

/// The probes that a page holds, each with its measurements by ascending round.
struct ChosenProbes {
  ChosenProbes(std::vector<const PlannedProbe*> chosen, std::span<const Measurement> measurements);

  std::vector<const PlannedProbe*> probes;
  std::vector<std::vector<const Measurement*>> rows;
};

/// The member `history`: what the chosen probes measured and the ports counted, round by round. A
/// long or large run is cut into periods of several rounds. Both tables ascend by round, and there
/// is at least one measurement.
void write_history_data(JsonWriter& json, PlanReach& reach, const ChosenProbes& chosen,
                        std::span<const Measurement> measurements,
                        std::span<const CounterRecord> counters);

}  // namespace fabricscope::report
