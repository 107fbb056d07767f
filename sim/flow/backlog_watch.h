#pragma once

#include <algorithm>
#include <vector>

#include "sim/world/fabric_state.h"

namespace fabricscope::sharing {

/// Notices when flows wait inside the fabric and not at their senders, so that real queues would
/// grow until pauses or rate control set in. That is so where a sender is busy for longer than its
/// own flows need.
class BacklogWatch {
 public:
  explicit BacklogWatch(const FabricState& state)
      : state_(state), senders_(state.topology().node_count()) {}

  void begin(NodeId src, Duration now) {
    Sender& sender = senders_[src];
    if (sender.flow_count++ == 0) sender = {1, now};
  }

  /// `drain_ns` is what the flow's wire bytes would have taken alone.
  void end(NodeId src, Duration now, double drain_ns, double wire_bytes) {
    Sender& sender = senders_[src];
    // An endpoint that forwards sends on several ports at once.
    sender.needed_ns = state_.topology().forwards(src) ? std::max(sender.needed_ns, drain_ns)
                                                       : sender.needed_ns + drain_ns;
    if (--sender.flow_count > 0 || drain_ns == 0) return;
    const Transport& transport = state_.transport();
    const std::uint64_t harmless_bytes =
        transport.port_buffer_bytes.value_or(transport.ecn.value_or(EcnRamp()).min_bytes);
    const double excess_ns = to_ns(now - sender.since) - sender.needed_ns;
    has_backlog_ =
        has_backlog_ || (excess_ns > least_excess * sender.needed_ns &&
                         excess_ns * wire_bytes / drain_ns > static_cast<double>(harmless_bytes));
  }

  bool has_backlog() const { return has_backlog_; }

 private:
  static constexpr double least_excess = 0.1;

  struct Sender {
    std::uint32_t flow_count = 0;
    Duration since{};
    double needed_ns = 0;
  };

  const FabricState& state_;
  std::vector<Sender> senders_;
  bool has_backlog_ = false;
};

}  // namespace fabricscope::sharing
