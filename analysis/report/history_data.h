#pragma once

#include <span>

#include "model/io/json_writer.h"
#include "model/probing/plan.h"
#include "model/probing/round_record.h"

namespace fabricscope::report {

/// The member `history`: what the chosen probes measured and the ports counted, round by round. A
/// long or large run is cut into periods of several rounds. Both tables ascend by round, and there
/// is at least one measurement.
void write_history_data(JsonWriter& json, const Plan& plan,
                        std::span<const PlannedProbe* const> chosen,
                        std::span<const Measurement> measurements,
                        std::span<const CounterRecord> counters);

}  // namespace fabricscope::report
