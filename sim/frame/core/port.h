#pragma once

#include "sim/frame/core/frame_queues.h"

namespace fabricscope::frames {

/// A frame that has changed lanes this often stays in the last.
inline constexpr Lane last_lane = 30;
/// In a port's masks, its node's own senders stand after the lanes. They are paused with lane 0.
inline constexpr std::uint32_t own_bit = 1U << 31;

/// The sending end of one link direction: all that a passing frame touches, in one cache line.
struct alignas(64) Port {
  /// When the last frame that it has begun will have left.
  Time free_at = 0;
  /// MAC, SerDes and wire, with what faults add.
  Time delay = 0;
  double ps_per_byte = 0;
  std::uint64_t sent_bytes = 0;
  std::uint64_t queued_bytes = 0;
  FrameQueues::Queue first_lane;
  /// A bit for each lane that has frames, and for each that is paused.
  std::uint32_t waiting = 0;
  std::uint32_t paused = 0;
  /// Of the ring of strands that take turns here.
  std::uint32_t last_strand = none;
  bool was_own_turn = false;
  /// Whether a port_free event is on its way.
  bool is_woken = false;
  /// Whether a fault or a shared physical port needs a closer look at each frame.
  bool is_special = false;
  /// Whether it leads from an endpoint to a switch or to an endpoint of a higher id.
  bool climbs : 1 = false;
  /// Whether that has been noted since the last tally.
  bool is_congested : 1 = false;

  /// Rounded up, so that no link is faster than its rate.
  Time time_for(std::uint32_t wire_bytes) const {
    return static_cast<Time>(wire_bytes * ps_per_byte + 0.9999);
  }
};
static_assert(sizeof(Port) == 64);

/// What seldom changes of a port.
struct PortLog {
  /// When a pause last began or ended on any lane.
  Time toggled_at = 0;
  /// The time before that in which some lane was paused.
  Time paused_time = 0;
  std::uint64_t pause_count = 0;
  std::uint64_t marked_count = 0;
  /// Port::sent_bytes at the last tally.
  std::uint64_t tallied_bytes = 0;
};

}  // namespace fabricscope::frames
