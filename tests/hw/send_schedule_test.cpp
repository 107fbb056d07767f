#include "hw/agent/send_schedule.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

namespace fabricscope::hw {
namespace {

using namespace std::chrono_literals;
using Moments = std::vector<std::chrono::nanoseconds>;

constexpr std::chrono::nanoseconds longest_tick = SendSchedule::mean_tick * 3 / 2;

/// When each train's packets leave a host that wakes on time, except within its stall.
std::vector<Moments> departures(const SendPace& pace, const std::vector<ScheduledTrain>& trains,
                                std::chrono::nanoseconds stall_begin = {},
                                std::chrono::nanoseconds stall_end = {}) {
  const SendSchedule::Clock::time_point start(1h);
  SendSchedule schedule(pace, trains, start);
  std::vector<Moments> moments(trains.size());
  for (int burst = 0; burst < 100'000 && !schedule.is_done(); ++burst) {
    auto now = schedule.next_burst() - start;
    EXPECT_TRUE(schedule.take_burst(start + now - 1ns).empty());
    if (now >= stall_begin && now < stall_end) now = stall_end;
    for (const std::uint32_t train : schedule.take_burst(start + now))
      moments[train].push_back(now);
  }
  for (std::size_t train = 0; train < trains.size(); ++train)
    EXPECT_EQ(moments[train].size(), trains[train].packet_count);
  return moments;
}

std::int64_t count_within(const Moments& moments, std::chrono::nanoseconds begin,
                          std::chrono::nanoseconds end) {
  return std::ranges::count_if(moments, [&](auto one) { return one >= begin && one < end; });
}

TEST(SendSchedule, GivesEachPacketASlotOfTheSpread) {
  const std::vector<ScheduledTrain> trains{{0, 0, 100}, {1, 0, 9}, {2, 1, 1}, {3, 2, 0}};
  for (const std::chrono::nanoseconds spread : {900ms, 3'240'000ms})
    for (const Moments& moments : departures({5000, spread, 1}, trains))
      for (std::int64_t packet = 0; packet < std::ssize(moments); ++packet) {
        EXPECT_GE(moments[packet], spread * packet / std::ssize(moments));
        EXPECT_LE(moments[packet], spread * (packet + 1) / std::ssize(moments) + longest_tick);
      }
}

TEST(SendSchedule, DrawsItsMomentsFromTheSeedAndTheTrain) {
  const auto draw = [](std::uint64_t seed, std::uint32_t id) {
    return departures({5000, 10s, seed}, {{id, 0, 10}});
  };
  EXPECT_EQ(draw(1, 7), draw(1, 7));
  EXPECT_NE(draw(1, 7), draw(2, 7));
  EXPECT_NE(draw(1, 7), draw(1, 8));
}

TEST(SendSchedule, MeetsEveryPhaseOfAPeriodicJob) {
  // With slots of 1 ms the ticks decide when packets leave, and with slots of 20 ms they do not.
  for (const auto slot : {1ms, 20ms}) {
    const Moments moments = departures({5000, 8000 * slot, 1}, {{0, 0, 8000}})[0];
    for (const auto period : {1ms, 2ms, SendSchedule::mean_tick, 20ms}) {
      std::array<int, 4> quarters{};
      for (const auto moment : moments) ++quarters[moment % period * 4 / period];
      // 2,000 bursts of four give a quarter a deviation of about 80 packets.
      for (const int count : quarters) EXPECT_NEAR(count, 2000, 400) << period.count() << " ms";
    }
  }
}

TEST(SendSchedule, LetsTheCapOfEachNicWinOverTheSpread) {
  for (const auto spread : {0ms, 100ms}) {
    const auto moments = departures({1000, spread, 1}, {{0, 0, 500}, {1, 0, 500}, {2, 1, 500}});
    for (auto begin = 0ms; begin < 1s; begin += 10ms)
      EXPECT_LE(count_within(moments[0], begin, begin + 50ms) +
                    count_within(moments[1], begin, begin + 50ms),
                50 + 8);  // two ticks of credit
    const auto end_ms = [&](int train) { return static_cast<double>(moments[train].back() / 1ms); };
    EXPECT_NEAR(end_ms(0), 1000, 10);
    EXPECT_NEAR(end_ms(1), 1000, 10);
    EXPECT_NEAR(end_ms(2), 500, 10);
  }
}

TEST(SendSchedule, GoesOnAtItsOwnPaceAfterAStall) {
  const Moments moments = departures({5000, 1s, 1}, {{0, 0, 100}}, 300ms, 700ms)[0];
  EXPECT_LE(count_within(moments, 700ms, 750ms), 7);
  // The stall began to matter within two slots of its start.
  EXPECT_GE(moments.back(), 990ms + 400ms - 20ms);
}

}  // namespace
}  // namespace fabricscope::hw
