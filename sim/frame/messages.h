#pragma once

#include <map>
#include <span>
#include <vector>

#include "sim/flow/routes/frame_timing.h"
#include "sim/frame/core/network.h"

namespace fabricscope::frames {

/// The flows that the frames carry, and all that their watchers are told. What a flow carried is
/// booked to the links by its route, for many flows at once.
class Messages {
 public:
  Messages(const FabricState& state, Ways& ways, const Network& network);

  /// Returns an order for each flow.
  std::vector<Order> add(std::span<const Flow> flows, FlowWatcher& watcher);
  void hear(const News& news, Duration now);
  /// Books all that has arrived so far, under the routes and the faults in force.
  void settle();

  const std::vector<StalledFlow>& failed() const { return failed_; }

 private:
  struct Message {
    Flow flow;
    FlowWatcher* watcher = nullptr;
    Duration alone{};
    double unbooked_bytes = 0;
  };
  struct Account {
    std::uint64_t live_count = 0;
    /// Flows with the wire bytes that are yet to be booked.
    std::vector<std::pair<Flow, double>> cargo;
    /// Until when each arc has been charged with the watcher's timeouts.
    std::map<ArcId, Duration> charged_until;
  };

  void book(FlowWatcher& watcher, Account& account);
  void close(std::uint32_t id);

  const FabricState& state_;
  Ways& ways_;
  const Network& network_;
  sharing::FrameTiming timing_;
  sharing::Route route_;
  std::vector<Message> messages_;
  std::vector<std::uint32_t> free_ids_;
  std::map<FlowWatcher*, Account> accounts_;
  std::vector<StalledFlow> failed_;
};

}  // namespace fabricscope::frames
