#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "sim/world/footage.h"
#include "sim/world/port_counters.h"

namespace fabricscope::fluid {

/// What a packet meets at the sending end of one link direction.
struct Queue {
  float wait_ns = 0;
  float wait_variance = 0;
  /// The chance that it leaves with an ECN mark.
  float mark_rate = 0;
};

/// The queues of a fabric at one moment, and what they and the traffic add to its readings.
struct Queues {
  /// Ascending, with a queue for each. The other arcs have none.
  std::vector<ArcId> arcs;
  std::vector<Queue> queues;
  std::vector<LinkId> congested_links;
  /// Per second, by the arc that arrives at an endpoint's port.
  std::vector<std::pair<ArcId, FluidCounters>> counter_rates;

  Queue at(ArcId arc) const {
    const auto found = std::ranges::lower_bound(arcs, arc);
    return found != arcs.end() && *found == arc ? queues[found - arcs.begin()] : Queue();
  }
  std::size_t size_bytes() const {
    return sizeof(Queues) + arcs.size() * (sizeof(ArcId) + sizeof(Queue)) +
           counter_rates.size() * sizeof(counter_rates[0]);
  }
};

using Footage = fabricscope::Footage<Queues>;

}  // namespace fabricscope::fluid
