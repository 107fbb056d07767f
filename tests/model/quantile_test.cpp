#include "model/basics/quantile.h"

#include <gtest/gtest.h>

#include "model/basics/random.h"

namespace fabricscope {
namespace {

TEST(Quantile, IsTheFirstSortedValueThatCoversTheFraction) {
  Random random(1);
  for (std::size_t count = 1; count <= 120; ++count) {
    std::vector<std::uint64_t> values(count);
    for (std::uint64_t& value : values) value = random.below(50);
    std::vector<std::uint64_t> sorted = values;
    std::ranges::sort(sorted);
    for (const std::size_t percent : {0, 25, 40, 50, 90, 99, 100}) {
      std::size_t rank = 1;
      while (100 * rank < percent * count) ++rank;
      std::vector<std::uint64_t> reordered = values;
      EXPECT_EQ(quantile(std::span(reordered), static_cast<double>(percent) / 100),
                sorted[rank - 1])
          << percent << "% of " << count;
      EXPECT_TRUE(std::ranges::is_permutation(reordered, values));
    }
  }
}

TEST(Quantile, TheMedianIsTheLowerMiddleValueOrZero) {
  EXPECT_EQ(median({7, 1, 4}), 4);
  EXPECT_EQ(median({7, 1, 9, 4}), 4);
  EXPECT_EQ(median({}), 0);
}

}  // namespace
}  // namespace fabricscope
