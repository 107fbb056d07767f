#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/diagnosis/solver/likelihood.h"

namespace fabricscope::diagnosing {

/// A site that may be at fault now.
struct Suspect {
  SiteId site = 0;
  double probability = 0;
  /// Its likeliest steady hazard.
  double hazard = 0;
  /// The index of the latest hit that crossed it.
  std::uint32_t hit = 0;
};

/// One fault, which accounts for some hits.
struct Cause {
  Fit fit;
  /// The probability that these hits are more than background.
  double existence = 0;
  /// Where it may lie, likeliest first. Their probabilities exclude each other.
  std::vector<Suspect> rivals;
  std::vector<std::uint32_t> hits;
};

struct Explanation {
  std::vector<Cause> causes;
  /// The rivals of all current causes, and sites with too little against them to be a cause.
  std::vector<Suspect> suspects;
};

/// What other data says of links. The lists ascend.
struct LinkHints {
  std::vector<LinkId> cleared;
  /// Taken to be at fault, even where other faults account for all that crosses them.
  std::vector<LinkId> convicted;
  /// They were at fault before this evidence, so nothing new need be supposed of them.
  std::vector<LinkId> known;
};

/// Finds a sparse set of faults that makes the evidence likely: greedily, then by trying each
/// against its rivals.
Explanation explain(const Sites& sites, const Evidence& evidence, const FaultModel& model,
                    const Tuning::Search& search, const LinkHints& hints = {});

}  // namespace fabricscope::diagnosing
