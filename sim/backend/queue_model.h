#pragma once

#include <map>
#include <vector>

#include "sim/faults/fault_state.h"
#include "sim/sharing/flow_network.h"

namespace fabricscope {

/// The bulk traffic at one moment.
struct TrafficLoad {
  std::vector<FlowView> flows;
  /// The share of each arc's capacity that is in use. Empty where there are no flows.
  std::vector<double> utilisation;
};

/// The queue at the sending end of one link direction.
struct ArcQueue {
  double wait_ns = 0;
  double wait_variance = 0;
  /// The chance that a packet leaves with an ECN mark.
  double mark_rate = 0;
  /// The share of the time that PFC holds the sender.
  double pause_fraction = 0;

  bool is_congested() const { return mark_rate > 0 || pause_fraction > 0; }
};

/// The time for which one PFC frame holds a sender: 65,535 quanta of 512 bits.
constexpr double pause_time_ns(double rate_gbps) { return 65535.0 * 512 / rate_gbps; }

/// The fluid model of docs/simulator.md: the queues that follow from max-min rates and from pause
/// storms. Arcs without a queue are left out.
std::map<ArcId, ArcQueue> fluid_queues(const Topology& topology, const FaultState& faults,
                                       const TrafficLoad& traffic);

}  // namespace fabricscope
