#pragma once

#include <cstdint>
#include <string_view>

#include "analysis/diagnosis/detector/detector.h"
#include "model/probing/diagnosis.h"

namespace fabricscope::diagnosing {

/// What may be true of a verdict. A set of them is their bitwise or.
enum Sign : std::uint32_t {
  /// It names a switch, or an endpoint.
  at_switch = 1U << 0,
  at_endpoint = 1U << 1,
  /// It names an endpoint, or all of an endpoint's links.
  at_host = 1U << 2,
  /// Only some packets of its probes cross it.
  in_spray = 1U << 3,

  /// Nothing gets across.
  total = 1U << 4,
  /// An endpoint at it discards good packets.
  discards = 1U << 5,

  /// All packets are later by the same time, the fastest too.
  shifted = 1U << 6,
  /// The delay varies as a queue's does.
  swings = 1U << 7,
  /// Some packets wait far longer than most.
  waits = 1U << 8,
  /// P90 is later by a fixed step, as when a sprayed packet meets one slower path.
  stepped = 1U << 9,
  /// It is too young to be told from a frozen host.
  may_be_stall = 1U << 10,
  /// A port at it sends pause frames, or receives them.
  sends_pauses = 1U << 11,
  is_paused = 1U << 12,
  /// Its probes' endpoints count ECN marks, CNPs or pauses, and these fit its delay.
  marked = 1U << 13,
  /// They count some, whether these fit or not.
  loaded = 1U << 14,
  /// They began with its delay, or its host counts them and waits no longer than in a queue.
  host_queued = 1U << 15,
  /// The fastest packet is later by the same time in every round, and no traffic has moved.
  steady = 1U << 16,
  /// Its probes' endpoints are paused, and the delay is as long as in a full buffer.
  backed_up = 1U << 17,
  /// Its probes' endpoints, or all, count far more signs of queues than before it, or far fewer.
  load_moved = 1U << 18,
};

/// One cause, as it shows.
struct Signature {
  /// Loss, which stands for outages too, or delay.
  Symptom family = Symptom::loss;
  std::uint32_t present = 0;
  std::uint32_t absent = 0;
  FindingKind kind = FindingKind::loss;
  /// How often this cause is the right one, where the row is the first that fits.
  double certainty = 1;
  /// For the evidence. May be empty.
  std::string_view doubt;
  /// It is no finding, and its links are unwatched.
  bool is_unclear = false;
};

/// The first row of the table that fits. The last of each family fits all.
const Signature& signature_of(Symptom family, std::uint32_t signs);

}  // namespace fabricscope::diagnosing
