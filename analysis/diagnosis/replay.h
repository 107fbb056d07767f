#pragma once

#include <span>

#include "model/probing/diagnosis.h"
#include "model/probing/plan.h"
#include "model/probing/round_record.h"
#include "model/routing/path_space.h"

namespace fabricscope {

/// The diagnosis of recorded rounds: the same that the run which recorded them reached.
/// Measurements and counters ascend by round, and every measured probe is in the plan. Probes
/// that are not pinned take `routes`, or else the shortest paths.
Diagnosis diagnose(const Plan& plan, std::span<const Measurement> measurements,
                   std::span<const CounterRecord> counters = {},
                   std::shared_ptr<const PathSpace> routes = nullptr);

/// The rows after the last round in which probes proved to stray from their traced paths.
std::span<const Measurement> valid_rows(std::span<const Measurement> rows);

}  // namespace fabricscope
