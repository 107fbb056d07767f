#pragma once

#include <cstdint>

#include "model/graph/ids.h"

namespace fabricscope::frames {

/// Picoseconds on the frames' own clock, which stands still while a steady stretch is skipped.
using Time = std::int64_t;
inline constexpr Time no_time = INT64_MAX;
/// Stands for no element of any of the model's arrays.
inline constexpr std::uint32_t none = UINT32_MAX;

/// The first element in place of none, without a branch.
constexpr std::uint32_t or_first(std::uint32_t index) {
  return index + static_cast<std::uint32_t>(index == none);
}

/// What is left of a frame's way. Only Ways can read it.
using Step = std::uint32_t;
using ConnectionId = std::uint32_t;
/// One of a link direction's virtual channels.
using Lane = std::uint8_t;

/// The first five are frames, and as events they arrive over `arc`.
enum class Kind : std::uint8_t {
  data,
  ack,
  nak,
  request,
  reply,
  port_free,
  /// A pause or its end takes hold of `arc` and `lane`.
  pause_toggle,
  /// The strand `owner` may send again.
  pace,
};

struct Frame {
  /// The low bits of a sequence number.
  std::uint32_t number = 0;
  /// Its connection, or its probe packet.
  std::uint32_t owner = 0;
  Step step = 0;
  /// What it last crossed; none while it is at its sender.
  ArcId arc = none;
  std::uint32_t wire_bytes = 0;
  Kind kind = Kind::data;
  Lane lane = 0;
  /// By ECN. A marked ACK is a CNP.
  bool is_marked = false;
  bool is_resent = false;
};

/// A frame travels inside its event, so that nothing is looked up when it arrives.
struct alignas(32) Event {
  Time time = 0;
  Frame frame;
};

/// The sequence number with these low bits that is nearest to another.
constexpr std::uint64_t widen(std::uint32_t number, std::uint64_t near) {
  return near + static_cast<std::int32_t>(number - static_cast<std::uint32_t>(near));
}

}  // namespace fabricscope::frames
