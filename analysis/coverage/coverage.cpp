#include "analysis/coverage/coverage.h"

#include "analysis/coverage/tally.h"
#include "analysis/planning/planner.h"

namespace fabricscope {

Coverage measure_coverage(const Fabric& fabric, std::span<const PlannedProbe> probes,
                          const CoverageOptions& options) {
  const planning::ProbeSpace space(fabric);
  planning::Tally tally(space);
  for (const PlannedProbe& probe : probes)
    if (probe.role == ProbeRole::standing) tally.add(probe);
  Coverage coverage = tally.coverage(options.schedule);
  coverage.noise_gain = tally.noise_gain();
  if (options.max_rank)
    coverage.max_rank = *options.max_rank;
  else
    coverage.max_rank = coverage.rank == coverage.link_count ? coverage.rank : max_rank(fabric);
  return coverage;
}

}  // namespace fabricscope
