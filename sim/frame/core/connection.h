#pragma once

#include <cmath>
#include <vector>

#include "sim/frame/core/dcqcn.h"
#include "sim/frame/core/early_frames.h"
#include "sim/frame/core/ways.h"
#include "sim/world/flow.h"

namespace fabricscope::frames {

/// The frames of a connection that leave by one port. A sprayed connection has a strand on each.
struct Strand {
  enum class State : std::uint8_t { asleep, in_ring, paced };

  /// The number of its next frame, and of the first that it has never sent.
  std::uint64_t next = 0;
  std::uint64_t first_fresh = 0;
  Time sent_at = -no_time / 2;
  /// None once the routes have replaced it.
  ConnectionId connection = none;
  ArcId arc = none;
  /// Of the way's slots, the one that `next` is dealt to.
  std::uint32_t slot = 0;
  std::uint32_t next_in_ring = none;
  /// Its share of the slots.
  float share = 1;
  State state = State::asleep;
};

/// What only a connection needs whose frames get lost or out of order.
struct Repair {
  EarlyFrames early;
  /// One above the highest frame that has arrived.
  std::uint64_t seen_high = 0;
  /// Lost frames of a sprayed message that the receiver has yet to miss.
  std::vector<std::uint64_t> unnoticed;
  /// For selective repeat, with those before `resent_count` done.
  std::vector<std::uint64_t> to_resend;
  std::size_t resent_count = 0;
  /// The frames that the last go-back covers.
  std::uint64_t rewound_from = 0;
  std::uint64_t rewound_until = 0;
};

/// Both ends of a queue pair. It carries one message at a time, and keeps its rate and its sequence
/// numbers for the next.
struct alignas(64) Connection {
  static constexpr std::uint64_t endless = UINT64_MAX / 2;

  /// One above the last frame of the message.
  std::uint64_t end = 0;
  /// The first frame that the sender has no ACK for, and one above the highest that it has sent.
  std::uint64_t acked = 0;
  std::uint64_t sent_high = 0;
  /// When its timeout last began to run.
  Time active_at = 0;
  /// The first frame that the receiver lacks, and when it got the one before.
  std::uint64_t expected = 0;
  Time delivered_at = 0;
  std::uint32_t last_wire_bytes = 0;
  std::uint32_t repair = none;
  /// The frames that have arrived in order since the receiver's last ACK.
  std::uint32_t unacked_count = 0;
  bool is_active : 1 = false;
  /// Since its last progress.
  bool has_timed_out : 1 = false;
  bool has_had_relay : 1 = false;
  /// Whether a strand waits for the window to open.
  bool is_blocked = false;
  bool has_sent_nak = false;
  /// Whether DCQCN or a limit may hold it below line rate.
  bool is_paced = false;

  Way way;
  /// Its frames that are on links or in queues, ACKs and NAKs too.
  std::uint32_t underway_count = 0;
  std::uint32_t first_strand = 0;
  std::uint32_t strand_count = 0;
  /// Frame n is dealt to slot n + turn.
  std::uint32_t turn = 0;
  /// What became of its last frame that was lost.
  StallCause loss_cause = StallCause::retry_limit;
  ArcId lost_on = none;
  /// Since its last progress.
  std::uint32_t retry_count = 0;
  Time timeout = 0;

  /// Of the timer that is set for it.
  Time timer_at = no_time;
  Time cnp_allowed_at = 0;
  /// That of its last order.
  Time repeated = 0;
  double most_gbps = INFINITY;
  Dcqcn dcqcn;
  /// Its owner's name for the message.
  std::uint32_t message = 0;
  Ways::WayId way_id = 0;
  /// Its place among the active ones, or else the next idle one of the same way.
  std::uint32_t place = none;
  std::uint32_t cnp_count = 0;
  /// The frames of its message that NAKs have made it send again.
  std::uint64_t resent_count = 0;

  bool is_endless() const { return end == endless; }
};

}  // namespace fabricscope::frames
