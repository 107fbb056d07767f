#pragma once

#include "sim/world/transport.h"

namespace fabricscope::fluid {

/// The long-run queue before a link that is offered more than it carries.
struct StandingQueue {
  double bytes = 0;
  double deviation_bytes = 0;
  /// The share of the frames that leave with an ECN mark.
  double mark_rate = 0;
  /// Whether it has filled its inputs' buffers, so that they pause their senders or drop.
  bool is_full = false;
};

/// The queue of a port all of whose inputs are at their threshold.
StandingQueue full_queue(const Transport& transport, double input_count);

/// The queue that `flow_count` flows keep before a link. tests/sim/backend/queue_test.cpp holds it
/// to the frame model.
StandingQueue standing_queue(const Transport& transport, double rate_gbps, double frame_bytes,
                             double flow_count, double input_count);

}  // namespace fabricscope::fluid
