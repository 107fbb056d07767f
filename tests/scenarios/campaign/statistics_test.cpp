#include "scenarios/campaign/statistics.h"

#include <gtest/gtest.h>

#include <cmath>

#include "model/basics/random.h"

namespace fabricscope {
namespace {

TEST(PooledRatio, GivesWilsonsIntervalForIndependentItems) {
  PooledRatio ratio;
  ratio.add_trial(8, 10);
  // (0.8 + 0.19207 -+ 1.95996 * sqrt(0.016 + 0.0096036)) / 1.38415
  EXPECT_NEAR(ratio.share().low, 0.4902, 1e-4);
  EXPECT_NEAR(ratio.share().high, 0.9433, 1e-4);
}

TEST(PooledRatio, GivesTheStandardErrorOfAMean) {
  PooledRatio ratio;
  EXPECT_FALSE(ratio.mean());
  for (const double value : {1, 2, 3, 6}) ratio.add_trial(value, 1);
  EXPECT_NEAR(ratio.mean().value_or(Estimate{}).high, 3 + 1.96 * std::sqrt(14.0 / 3 / 4), 1e-3);
}

TEST(PooledRatio, CoversTheTrueShareEvenWhenItemsOfATrialStandOrFallTogether) {
  Random random(1);
  for (const bool together : {false, true}) {
    int covered_count = 0;
    for (int campaign = 0; campaign < 1000; ++campaign) {
      PooledRatio ratio;
      for (int trial = 0; trial < 50; ++trial)
        ratio.add_trial(together ? 8 * random.binomial(1, 0.8) : random.binomial(8, 0.8), 8);
      covered_count += ratio.share().low <= 0.8 && 0.8 <= ratio.share().high ? 1 : 0;
    }
    EXPECT_NEAR(covered_count, 950, 25);
  }
}

}  // namespace
}  // namespace fabricscope
