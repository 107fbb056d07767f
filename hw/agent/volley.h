#pragma once

#include <array>
#include <functional>
#include <unordered_map>
#include <vector>

#include "hw/agent/send_schedule.h"
#include "hw/agent/trains.h"
#include "hw/net/datagram.h"

namespace fabricscope::hw {

/// The prober's side of one batch.
class Volley {
 public:
  Volley(const rpc::Fire& order, std::vector<ReadyTrain> trains);

  /// Sends what is due, and calls `listen` after each packet on a NIC whose arrivals the agent must
  /// stamp itself. Returns how many packets left.
  std::uint64_t send_due(AgentClock::time_point now, const std::function<void(Transport&)>& listen);
  /// When there is next something to send, or no more reason to wait.
  AgentClock::time_point next_event() const;
  bool is_finished(AgentClock::time_point now) const;

  /// False for a reply that does not belong here.
  bool take_reply(const Transport& nic, const Datagram& reply, const Arrival& arrival);
  void departed(const SendTag& tag, std::uint64_t nic_ticks);

  Disturbance disturbance;
  /// Adds one tally for each train, in order.
  void report(rpc::Response& response) const;

 private:
  struct Packet {
    PacketClock::time_point sent;
    bool is_answered = false;
    std::optional<std::chrono::nanoseconds> rtt;
  };
  struct NicStamps {
    std::optional<std::uint64_t> sent;
    std::optional<std::uint64_t> received;
    std::optional<std::chrono::nanoseconds> turnaround;
  };
  struct Run : ReadyTrain {
    /// Which size its first packet has: 0 or 1.
    std::uint64_t size_phase = 0;
    std::uint32_t late_count = 0;
    std::vector<Packet> packets;
    /// Empty unless the NIC has a clock.
    std::vector<NicStamps> stamps;
  };

  static std::vector<Run> make_runs(std::vector<ReadyTrain> trains, std::size_t payload_bytes);
  std::vector<ScheduledTrain> scheduled_trains() const;
  bool send_next(Run& run);
  bool has_two_sizes(const Run& run) const;
  bool is_contrast(const Run& run, std::size_t sequence) const;
  /// In nanoseconds: those of the usual size, and the others.
  std::array<std::vector<double>, 2> round_trips(const Run& run) const;

  std::uint64_t token_;
  std::chrono::nanoseconds timeout_;
  std::vector<std::uint8_t> payload_;
  std::vector<std::uint8_t> contrast_payload_;
  std::vector<Run> runs_;
  std::unordered_map<std::uint32_t, Run*> runs_by_id_;
  SendSchedule schedule_;
  AgentClock::time_point last_sent_;
  std::uint64_t unanswered_count_ = 0;
};

}  // namespace fabricscope::hw
