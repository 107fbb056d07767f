#pragma once

#include <vector>

#include "analysis/diagnosis/detector/delay_detector.h"
#include "analysis/diagnosis/detector/loss_detector.h"
#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

/// One for each link. `verdicts` are the last round's.
std::vector<LinkEstimate> estimate_losses(const Sites& sites, LossDetector& loss,
                                          std::span<const Verdict> verdicts);

/// Adds the delays that the paths determine.
void estimate_delays(const Sites& sites, const DelayDetector& delay,
                     std::vector<LinkEstimate>& links);

/// The standing probes in use, by id.
std::vector<PathSummary> summarise_paths(const Topology& topology, const DelayDetector& delay);

}  // namespace fabricscope::diagnosing
