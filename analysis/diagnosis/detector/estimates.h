#pragma once

#include <vector>

#include "analysis/diagnosis/detector/delay_detector.h"
#include "analysis/diagnosis/detector/loss_detector.h"
#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

/// One for each link. `verdicts` are the last round's.
std::vector<LinkEstimate> estimate_links(const Sites& sites, const DelayDetector& delay,
                                         LossDetector& loss, std::span<const Verdict> verdicts);

/// The standing probes in use, by id.
std::vector<PathSummary> summarise_paths(const Topology& topology, const DelayDetector& delay);

}  // namespace fabricscope::diagnosing
