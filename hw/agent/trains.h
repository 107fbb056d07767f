#pragma once

#include <chrono>
#include <memory>

#include "hw/control/protocol.h"
#include "hw/transport/transport.h"

namespace fabricscope::hw {

using AgentClock = std::chrono::steady_clock;

/// A train with what it needs in order to send.
struct ReadyTrain {
  rpc::Train train;
  Transport* nic = nullptr;
  IpAddress peer;
  /// Null where the train is unsupported, and at the responder of a one-way train.
  std::shared_ptr<PeerHandle> peer_handle;
};

/// What may have kept this host, and not the network, from handling packets in time.
struct Disturbance {
  AgentClock::duration stall{};
  bool overflowed = false;

  void add(const Disturbance& other) {
    stall = std::max(stall, other.stall);
    overflowed = overflowed || other.overflowed;
  }
  void write_to(rpc::Tally& tally) const {
    tally.set_stall_ns(std::chrono::nanoseconds(stall).count());
    tally.set_overflowed(overflowed);
  }
};

/// Saturates, and counts a clock that stepped back as no time.
inline std::uint32_t wire_nanoseconds(std::chrono::nanoseconds time) {
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(time.count(), 0, UINT32_MAX));
}

}  // namespace fabricscope::hw
