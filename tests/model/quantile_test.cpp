#include "model/basics/quantile.h"

#include <gtest/gtest.h>

#include "model/basics/random.h"
#include "model/probing/train_times.h"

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

TEST(Quantile, ATrainsTimesAreThoseOfItsSortedPackets) {
  Random random(2);
  for (std::size_t count = 1; count <= 300; ++count) {
    // With few distinct times, most pivots are poor.
    const std::uint64_t spread_ns = count % 3 == 0 ? 2 : 10'000;
    std::vector<double> times_ns(count);
    for (double& time_ns : times_ns) time_ns = static_cast<double>(random.below(spread_ns));
    std::vector<double> sorted = times_ns;
    std::ranges::sort(sorted);
    const auto at = [&](std::size_t percent) {
      return from_ns(sorted[(count * percent + 99) / 100 - 1]);
    };
    ProbeResult result;
    summarise_times(times_ns, result);
    EXPECT_EQ(std::tuple(result.rtt_min, result.rtt_p50, result.rtt_p90, result.rtt_p99),
              std::tuple(from_ns(sorted[0]), at(50), at(90), at(99)))
        << count;
    EXPECT_TRUE(std::ranges::is_permutation(times_ns, sorted));
  }
}

TEST(Quantile, TheMedianIsTheLowerMiddleValueOrZero) {
  EXPECT_EQ(median({7, 1, 4}), 4);
  EXPECT_EQ(median({7, 1, 9, 4}), 4);
  EXPECT_EQ(median({}), 0);
}

}  // namespace
}  // namespace fabricscope
