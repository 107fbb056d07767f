#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "model/basics/random.h"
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
  bool is_sprayed = false;

  /// A span is cut into a slot for each packet, which leaves at a seeded moment within it.
  Duration send_offset(std::uint32_t packet, Duration span) const {
    const double place = packet + static_cast<double>(mix(seed + packet) >> 11) * 0x1p-53;
    const double offset = place * static_cast<double>(span.count()) / packet_count;
    return Duration(std::min(static_cast<std::int64_t>(offset), span.count() - 1));
  }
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
