#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/probing/coverage.h"
#include "model/probing/plan.h"
#include "model/routing/path_space.h"

namespace fabricscope {

struct CoverageOptions {
  ProbeSchedule schedule;
  /// Spares proving it again where the caller knows it.
  std::optional<std::uint32_t> max_rank;
};

/// What the standing probes among these prove. On a fabric that sprays, only their ends count. A
/// probe with no path at all is a hashed round trip in any plane.
Coverage measure_coverage(const Fabric& fabric, std::span<const PlannedProbe> probes,
                          const CoverageOptions& options = {});

}  // namespace fabricscope
