#pragma once

#include <unordered_map>
#include <vector>

#include "hw/agent/trains.h"
#include "hw/net/datagram.h"

namespace fabricscope::hw {

/// A token bucket that holds a tenth of a second's worth.
class RateCap {
 public:
  explicit RateCap(double per_second) : per_second_(per_second) {}
  bool admits(AgentClock::time_point now);

 private:
  double per_second_;
  double credit_ = 0;
  AgentClock::time_point last_{};
};

/// The responder's side of one batch. It answers each announced request once, to the announced
/// peer, with as many bytes as it received.
class Responder {
 public:
  enum class Outcome { answered, counted, rate_limited, unexpected };

  Responder(const rpc::Arm& order, std::vector<ReadyTrain> trains);
  /// A copy would point into the original.
  Responder(Responder&&) = default;

  Outcome take_request(const Transport& nic, const Datagram& request, const Arrival& arrival,
                       RateCap& cap);
  void departed(const SendTag& tag, std::uint64_t nic_ticks);
  bool has_expired(AgentClock::time_point now) const { return now > expiry_; }

  Disturbance disturbance;
  /// Adds one tally for each train, in order.
  void report(rpc::Response& response) const;

 private:
  struct Expected : ReadyTrain {
    std::vector<bool> seen;
    std::uint32_t request_count = 0;
    std::uint32_t reply_count = 0;
    std::uint8_t hop_limit = 0;
    /// The NIC's stamps on requests whose replies have not left yet, by sequence.
    std::unordered_map<std::uint32_t, std::uint64_t> arrival_ticks;
    std::uint32_t earlier_sequence = Datagram::none;
    std::uint32_t earlier_turnaround_ns = 0;
  };

  std::uint64_t token_;
  AgentClock::time_point expiry_;
  std::vector<Expected> trains_;
  std::unordered_map<std::uint32_t, Expected*> trains_by_id_;
  std::vector<std::uint8_t> payload_;
};

}  // namespace fabricscope::hw
