#pragma once

#include "analysis/discovery/survey.h"

namespace fabricscope::discovery {

struct Exploration {
  /// Whether tracing ended because nothing was left to try, and not for lack of budget.
  bool is_finished = false;
  /// Choices of next hops that too few flows could be steered through.
  std::size_t unproven_count = 0;
  /// Whether some links serve few pairs of endpoints, and there were too many pairs to try them
  /// all.
  bool may_lack_local_links = false;
};

/// Chooses and traces flows until the stop rule holds with the given risk of a missed cable.
Exploration explore(Survey& survey, TraceChecker& checker, double risk, std::uint64_t seed);

}  // namespace fabricscope::discovery
