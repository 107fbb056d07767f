#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/probing/coverage.h"
#include "model/routing/path_space.h"

namespace fabricscope {

PlanComparison comparison_row(std::string name, const Coverage& coverage);

/// The minimal plan and three customary ping lists on one fabric. Each ping takes a random routable
/// path each way, and gets the benefit of that path being known, as if it had been traced.
/// On a fabric that sprays, the pings are sprayed.
std::vector<PlanComparison> compare_plans(const Fabric& fabric, const ProbeSchedule& schedule,
                                          std::uint64_t seed);

}  // namespace fabricscope
