#pragma once

#include <algorithm>
#include <memory>

#include "model/probing/plan.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {

/// The routes that a plan's sprayed and hashed probes take, or null if all are pinned. Throws
/// InputError as make_fabric does.
inline std::shared_ptr<const PathSpace> routes_of(const Plan& plan) {
  const bool are_pinned = std::ranges::all_of(
      plan.probes, [](const PlannedProbe& probe) { return probe.footprint == Footprint::pinned; });
  return are_pinned ? nullptr : make_fabric(*plan.topology).paths;
}

}  // namespace fabricscope
