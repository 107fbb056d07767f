#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <queue>
#include <tuple>
#include <vector>

#include "model/basics/random.h"

namespace fabricscope::hw {

struct SendPace {
  /// For each NIC. Positive. It wins over the spread.
  std::uint32_t packets_per_second = 1;
  /// As in BatchTiming.
  std::chrono::nanoseconds spread{};
  std::uint64_t seed = 0;
};

struct ScheduledTrain {
  /// Distinct within the whole batch, so that no two trains draw the same moments.
  std::uint32_t id = 0;
  std::uint32_t nic = 0;
  std::uint32_t packet_count = 0;
};

/// When a host sends the packets of one batch. Each is due at a seeded moment within its slot of
/// the spread, and leaves with the first burst from then on for which its NIC has credit.
class SendSchedule {
 public:
  using Clock = std::chrono::steady_clock;

  /// Waking up costs far more than sending, so bursts are at least a tick apart. Each tick is drawn
  /// from a half to one and a half of this, or they would form a grid that a job could hide in.
  static constexpr std::chrono::milliseconds mean_tick{4};
  /// A burst that comes later than this moves the rest of the schedule by as much.
  static constexpr std::chrono::milliseconds longest_lag{20};

  SendSchedule(const SendPace& pace, std::vector<ScheduledTrain> trains, Clock::time_point start);

  bool is_done() const { return lanes_.empty(); }
  Clock::time_point next_burst() const { return next_burst_; }
  /// The packets to send now, each as an index into the trains. Empty before the next burst.
  std::vector<std::uint32_t> take_burst(Clock::time_point now);

 private:
  /// The next packet of a train. Those that are due together take turns.
  struct NextPacket {
    /// Since the start.
    Clock::duration due;
    std::uint32_t sequence;
    std::uint32_t train;

    bool operator>(const NextPacket& other) const {
      return std::tie(due, sequence, train) > std::tie(other.due, other.sequence, other.train);
    }
  };
  struct Lane {
    std::priority_queue<NextPacket, std::vector<NextPacket>, std::greater<>> waiting;
    /// In packets.
    double credit = 0;
  };

  void enqueue(Lane& lane, std::uint32_t train, std::uint32_t sequence) const;
  void plan_burst(Clock::time_point earliest);

  SendPace pace_;
  std::vector<ScheduledTrain> trains_;
  /// The mean tick, or the time for one packet where that is longer.
  std::chrono::duration<double> tick_;
  Random tick_lengths_;
  /// By NIC; only those that have packets left.
  std::map<std::uint32_t, Lane> lanes_;
  Clock::time_point start_;
  Clock::time_point last_burst_;
  Clock::time_point next_burst_;
};

}  // namespace fabricscope::hw
