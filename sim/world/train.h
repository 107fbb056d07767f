#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/basics/units.h"
#include "model/routing/router.h"

namespace fabricscope {

/// The packets of one probe, of one frame each.
struct Train {
  FlowKey request;
  /// The source port of the replies, which leave as the requests arrive. Absent: none are sent.
  std::optional<SourcePort> reply_sport;
  /// At least one.
  std::uint32_t packet_count = 1;
  std::uint32_t payload_bytes = 0;
  /// Decides the moments at which its packets leave, and their luck.
  std::uint64_t seed = 0;
  /// Its owner's name for it.
  std::uint32_t tag = 0;
};

/// A request whose reply came back or, without replies, that arrived.
struct Echo {
  Duration sent_at{};
  /// In the network alone: hosts take no time.
  double transit_ns = 0;
};

/// What became of some of a train's packets.
struct TrainPart {
  std::uint32_t tag = 0;
  std::uint32_t sent_count = 0;
  std::uint32_t delivered_count = 0;
  std::span<const Echo> echoes;
};

/// Hears of each packet exactly once, some time after it was sent. It must not call the network.
class TrainWatcher {
 public:
  virtual ~TrainWatcher() = default;
  virtual void travelled(const TrainPart& part) = 0;
};

}  // namespace fabricscope
