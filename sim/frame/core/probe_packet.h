#pragma once

#include "model/basics/random.h"
#include "model/routing/router.h"
#include "sim/frame/core/frame.h"

namespace fabricscope::frames {

/// One request of a probe, and its reply.
struct ProbePacket {
  FlowKey request;
  SourcePort reply_sport = 0;
  bool has_reply = false;
  bool is_sprayed = false;
  std::uint32_t wire_bytes = 0;
  /// Its owner's names for it.
  std::uint32_t batch = 0;
  std::uint32_t train = 0;
  Duration sent_at{};
  Random random{0};

  bool is_delivered = false;
  /// Whether its reply has come or, without replies, it has arrived.
  bool is_complete = false;
  double transit_ns = 0;
  /// On the frames' clock.
  Time left_at = 0;
};

}  // namespace fabricscope::frames
