#include "sim/frame/core/dcqcn.h"

#include <gtest/gtest.h>

#include <cmath>

namespace fabricscope::frames {
namespace {

using namespace std::chrono_literals;

constexpr Time us = 1'000'000;

const DcqcnSettings by_hand{.gain = 0.25,
                            .alpha_period = 50us,
                            .cut_gap = 0us,
                            .increase_period = 100us,
                            .fast_recovery_count = 2,
                            .additive_gbps = 1,
                            .hyper_gbps = 4,
                            .min_rate_gbps = 5,
                            .clamps_target = true};

TEST(Dcqcn, CutsByAlphaAndRecoversInThreeStages) {
  Dcqcn dcqcn(64);
  dcqcn.on_cnp(0, by_hand);
  EXPECT_EQ(dcqcn.rate_gbps(0, by_hand), 32);
  dcqcn.on_cnp(10 * us, by_hand);
  // Halfway to the target of 32 twice, then to 33, and then to 37.
  Time time = 10 * us;
  for (const double rate_gbps : {16.0, 24.0, 28.0, 30.5, 33.75}) {
    EXPECT_EQ(dcqcn.rate_gbps(time, by_hand), rate_gbps);
    time += 100 * us;
  }
  // Nine periods have ended, and only the first had a CNP.
  dcqcn.on_cnp(460 * us, by_hand);
  EXPECT_DOUBLE_EQ(dcqcn.rate_gbps(460 * us, by_hand), 33.75 * (1 - std::pow(0.75, 8) / 2));
  EXPECT_EQ(dcqcn.rate_gbps(1'000'000 * us, by_hand), 64);
  EXPECT_FALSE(dcqcn.is_engaged());
}

TEST(Dcqcn, KeepsItsTargetThroughCutsInARowUnlessItClamps) {
  DcqcnSettings settings = by_hand;
  settings.clamps_target = false;
  settings.cut_gap = 4us;
  Dcqcn dcqcn(64);
  for (Time time = 0; time < 8 * us; time += us) dcqcn.on_cnp(time, settings);
  EXPECT_EQ(dcqcn.rate_gbps(8 * us, settings), 16);
  for (Time time = 8 * us; time < 20 * us; time += us) dcqcn.on_cnp(time, settings);
  EXPECT_EQ(dcqcn.rate_gbps(20 * us, settings), 5);
  EXPECT_EQ(dcqcn.rate_gbps(120 * us, settings), (5 + 64) / 2.0);
}

}  // namespace
}  // namespace fabricscope::frames
