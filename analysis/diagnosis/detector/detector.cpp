#include "analysis/diagnosis/detector/detector.h"

#include <cmath>

namespace fabricscope::diagnosing {

FaultModel all_or_some_model() {
  const auto level = [](double share, double prior) {
    return Level{.patchy = -std::log1p(-share), .log_prior = std::log(prior)};
  };
  // Hiccups are filtered out by how long a symptom lasts, so next to nothing is background.
  return {.levels = {level(0.998, 0.8), level(0.7, 0.08), level(0.4, 0.08), level(0.15, 0.04)},
          .background = 1e-9};
}

}  // namespace fabricscope::diagnosing
