#pragma once

#include <chrono>
#include <map>
#include <memory>

#include "hw/control/protocol.h"
#include "hw/transport/transport.h"

namespace fabricscope::hw {

using AgentClock = std::chrono::steady_clock;

/// A train with what it needs in order to send.
struct ReadyTrain {
  rpc::Train train;
  /// Null where the device is gone.
  std::shared_ptr<Transport> nic;
  IpAddress peer;
  /// Null where the train is unsupported, and where it `only_listens`.
  std::shared_ptr<PeerHandle> peer_handle;
  bool only_listens = false;
};

/// Begins the tallies of a batch, and asks each device once whether it is still there.
class TallyWriter {
 public:
  explicit TallyWriter(rpc::Response& response) : response_(response) {}

  rpc::Tally& add(const ReadyTrain& train) {
    const auto [known, is_new] = are_lost_.try_emplace(train.nic.get(), true);
    if (is_new && train.nic) known->second = train.nic->is_lost();
    rpc::Tally& tally = *response_.add_tallies();
    tally.set_is_device_lost(known->second);
    tally.set_unsupported(known->second || (!train.peer_handle && !train.only_listens));
    return tally;
  }

 private:
  rpc::Response& response_;
  std::map<const Transport*, bool> are_lost_;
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
