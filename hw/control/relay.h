#pragma once

#include <chrono>
#include <vector>

#include "hw/agent/agent.h"
#include "hw/control/dialer.h"

namespace fabricscope::hw {

/// A relay gives up on the agents behind it this much before its own caller gives up on it.
inline constexpr std::chrono::milliseconds relay_margin{500};

/// Sends deliveries with one call to each first hop, and returns a response for each, in order.
/// Where a hop fails, all responses from behind it carry the error.
std::vector<rpc::Response> deliver(Dialer& dialer, std::vector<rpc::Delivery> deliveries,
                                   std::chrono::milliseconds deadline);

/// Serves an envelope's own request while passing the others on. `onward` is null except on a
/// relay.
rpc::Answers serve_envelope(const Envelope& envelope, Agent& agent, Dialer* onward);

}  // namespace fabricscope::hw
