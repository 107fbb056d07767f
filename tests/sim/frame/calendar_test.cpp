#include "sim/frame/core/calendar.h"

#include <gtest/gtest.h>

#include <set>

#include "model/basics/random.h"
#include "sim/frame/core/early_frames.h"

namespace fabricscope::frames {
namespace {

/// Adds events at all distances, also from within the run, and takes them up to random limits.
void expect_order_of_a_set(Random& random) {
  Calendar calendar(static_cast<Time>(random.log_uniform(1, 1e5)));
  std::multiset<std::pair<Time, std::uint32_t>> due;
  Time now = 0;
  std::uint32_t count = 0;
  const auto add = [&](std::uint64_t most) {
    for (std::uint64_t left = random.below(most + 1); left > 0 && count < 3000; --left) {
      const Time time =
          now + static_cast<Time>(random.log_uniform(1, random.chance(0.9) ? 1e5 : 1e11)) - 1;
      calendar.add(time) = {.number = ++count};
      due.emplace(time, count);
    }
  };
  for (add(400); !due.empty(); add(3)) {
    const Time limit = now + static_cast<Time>(random.log_uniform(1, 1e11));
    while (const Event* event = calendar.take(limit)) {
      now = event->time;
      ASSERT_TRUE(now == due.begin()->first && now <= limit);
      ASSERT_EQ(due.erase({now, event->frame.number}), 1U);
      add(2);
    }
    ASSERT_TRUE(due.empty() || due.begin()->first > limit);
    ASSERT_EQ(calendar.is_empty(), due.empty());
    now = limit;
  }
}

TEST(Calendar, GivesEveryEventOnceInTheOrderOfTime) {
  Random random(1);
  for (int trial = 0; trial < 60; ++trial) expect_order_of_a_set(random);
}

TEST(EarlyFrames, FindsTheFirstMissingFrameAsASetDoes) {
  Random random(1);
  EarlyFrames early;
  std::set<std::uint64_t> held;
  std::uint64_t missing = 1000;
  for (int turn = 0; turn < 20'000; ++turn) {
    const std::uint64_t number =
        missing + static_cast<std::uint64_t>(random.log_uniform(1, turn + 2)) - 1;
    ASSERT_EQ(early.contains(number, missing), held.contains(number));
    if (number > missing) {
      if (held.insert(number).second) early.add(number, missing);
      continue;
    }
    const std::uint64_t next = early.fill(missing);
    while (held.erase(++missing) > 0) {
    }
    ASSERT_EQ(next, missing);
  }
}

}  // namespace
}  // namespace fabricscope::frames
