#include "analysis/diagnosis/detector/detector.h"

#include <cmath>

namespace fabricscope::diagnosing {

FaultModel all_or_some_model(const Tuning::Priors& priors) {
  const auto level = [&](double share, std::size_t at) {
    return Level{.patchy = -std::log1p(-share), .log_prior = std::log(priors.reach_levels.at(at))};
  };
  // Hiccups are filtered out by how long a symptom lasts, so next to nothing is background.
  return {.levels = {level(0.998, 0), level(0.7, 1), level(0.4, 2), level(0.15, 3)},
          .background = 1e-9,
          .priors = priors};
}

}  // namespace fabricscope::diagnosing
