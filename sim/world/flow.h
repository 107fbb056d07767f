#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/graph/ids.h"
#include "model/graph/physics.h"
#include "model/probing/probe.h"
#include "sim/world/share.h"

namespace fabricscope {

/// One message between two different endpoints.
struct Flow {
  NodeId src = 0;
  NodeId dst = 0;
  std::uint64_t size_bytes = 0;
  /// Its owner's name for it.
  std::uint32_t tag = 0;
  SourcePort sport = first_source_port;
};

/// An empty message still takes one frame of headers, and at least one byte.
inline double wire_bytes_of(const Flow& flow, const Physics& physics) {
  return static_cast<double>(flow.size_bytes > 0 ? physics.wire_bytes(flow.size_bytes)
                                                 : std::max(physics.frame_overhead_bytes, 1U));
}

/// Hears what becomes of flows. It may set timers, and must not send or stop anything.
class FlowWatcher {
 public:
  virtual ~FlowWatcher() = default;
  /// Wire bytes have crossed resources, each times its weight.
  virtual void carried(std::span<const Share> shares, double bytes) = 0;
  /// A fault has kept an arc from these flows for this long, beyond the time of their own bytes.
  virtual void held(ArcId arc, double time_ns) = 0;
  /// One more flow can no longer move, for good or until a fault or a route changes; or one such
  /// can again.
  virtual void stalled(bool is_stalled) = 0;
  /// The flow's last byte has been sent, and will arrive at `arrival`, now or later. With a healthy
  /// fabric to itself it would have taken at least `alone`.
  virtual void sent(const Flow& flow, Duration arrival, Duration alone) = 0;
};

enum class StallCause : std::uint8_t { no_route, link_down, blackhole, retry_limit, deadlock };

struct StalledFlow {
  Flow flow;
  StallCause cause = StallCause::no_route;
  /// Where it is lost, if it has a route.
  std::optional<ArcId> arc;
};

/// Senders that never run out of bytes, until they are stopped.
struct SteadyLoad {
  /// Flows that follow the routes. Their sizes are not read.
  std::vector<Flow> flows;
  /// The most that each of their senders offers in all.
  std::optional<double> sender_gbps;
  /// Flows that keep to these paths whatever the routes say.
  std::vector<Path> paths;
};

}  // namespace fabricscope
