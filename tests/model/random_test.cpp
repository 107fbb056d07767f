#include "model/basics/random.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

namespace fabricscope {
namespace {

TEST(Random, BinomialDrawsFollowTheirFormulaForRareAndCommonEvents) {
  constexpr int draw_count = 200'000;
  for (const double chance : {0.01, 0.2, 0.33, 0.6}) {
    Random random(1);
    std::array<double, 4> counts{};
    for (int draw = 0; draw < draw_count; ++draw) ++counts.at(random.binomial(3, chance));
    for (const int hits : {0, 1, 2, 3}) {
      const double ways = hits == 0 || hits == 3 ? 1 : 3;
      const double mean =
          draw_count * ways * std::pow(chance, hits) * std::pow(1 - chance, 3 - hits);
      EXPECT_NEAR(counts.at(hits), mean, 4 * std::sqrt(mean) + 1) << chance << " " << hits;
    }
  }
}

}  // namespace
}  // namespace fabricscope
