#pragma once

#include <map>
#include <vector>

#include "model/probing/probe.h"
#include "sim/backend/queue_model.h"

namespace fabricscope {

/// Counters, or their rates per second, in a fluid model, where they need not be whole.
struct FluidCounters {
  double cnp_sent = 0;
  double cnp_received = 0;
  double ecn_marked = 0;
  double pause_sent = 0;
  double pause_received = 0;
  double discards = 0;
  double crc_errors = 0;
  double link_downs = 0;

  void add(const FluidCounters& rates, double seconds);
  /// Removes the whole counts and leaves the fractions.
  Counters take_whole();
};

/// Keyed by the arc that arrives at an endpoint's port.
using PortCounters = std::map<ArcId, FluidCounters>;

/// What bulk traffic and pauses add to the endpoints' counters each second.
PortCounters counter_rates(const Topology& topology, const FaultState& faults,
                           const TrafficLoad& traffic, const std::map<ArcId, ArcQueue>& queues,
                           std::span<const double> background_loss_rates);

}  // namespace fabricscope
