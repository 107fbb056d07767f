#pragma once

#include <algorithm>
#include <vector>

#include "sim/frame/core/flat_array.h"
#include "sim/frame/core/frame.h"
#include "sim/world/transport.h"

namespace fabricscope::frames {

/// The buffer accounts of the nodes that forward. With PFC, a frame is charged to the input and the
/// lane that it came by, and an input that is over its threshold fills its headroom and asks for a
/// pause. Without, a frame is dropped where its output queue is over that threshold.
class Buffers {
 public:
  enum class Verdict : std::uint8_t { stored, stored_and_pause, dropped };

  Buffers(const Topology& topology, const Transport& transport);

  /// `in_flight_bytes` is what can arrive over an arc from when a pause is due until it holds.
  void size_headroom(ArcId arc, std::uint64_t in_flight_bytes);

  Verdict admit(const Frame& frame, std::uint64_t output_bytes) {
    Inlet& inlet = inlet_of(frame);
    std::uint64_t& used = used_bytes_[inlet.node];
    const std::uint64_t held = has_pfc_ ? inlet.shared_bytes : output_bytes;
    if (inlet.headroom_bytes == 0 && held + frame.wire_bytes <= threshold(used) &&
        used + frame.wire_bytes <= size_bytes_) {
      inlet.shared_bytes += frame.wire_bytes;
      used += frame.wire_bytes;
      return Verdict::stored;
    }
    return has_pfc_ ? overflow(inlet, frame) : Verdict::dropped;
  }

  /// Returns whether the frame's input may now send again.
  bool release(const Frame& frame) {
    Inlet& inlet = inlet_of(frame);
    const auto from_headroom = std::min(inlet.headroom_bytes, frame.wire_bytes);
    inlet.headroom_bytes -= from_headroom;
    inlet.shared_bytes -= frame.wire_bytes - from_headroom;
    std::uint64_t& used = used_bytes_[inlet.node] -= frame.wire_bytes - from_headroom;
    if (!inlet.has_asked || inlet.headroom_bytes > 0 ||
        (inlet.shared_bytes > 0 && inlet.shared_bytes + resume_gap_bytes > threshold(used)))
      return false;
    inlet.has_asked = false;
    return true;
  }

  /// Both take an input that has held a frame.
  std::uint64_t held_bytes(ArcId arc, Lane lane) const {
    const Inlet& inlet = inlets_[index_of(arc, lane)];
    return std::uint64_t{inlet.shared_bytes} + inlet.headroom_bytes;
  }
  /// Of a node's shared buffer.
  std::uint64_t used_bytes(NodeId node) const { return used_bytes_[node]; }
  [[gnu::always_inline]] void prefetch(ArcId arc) const { prefetch_item(inlets_, arc); }
  std::size_t size_bytes() const { return inlets_.size() * sizeof(Inlet); }

 private:
  /// An input resumes this far below its threshold.
  static constexpr std::uint64_t resume_gap_bytes = 3072;

  struct Inlet {
    std::uint32_t headroom_bytes = 0;
    std::uint32_t headroom_limit_bytes = 0;
    std::uint32_t shared_bytes = 0;
    NodeId node : 31 = 0;
    bool has_asked : 1 = false;
  };

  std::size_t index_of(ArcId arc, Lane lane) const { return lane * arc_count_ + arc; }
  Inlet& inlet_of(const Frame& frame) {
    const std::size_t index = index_of(frame.arc, frame.lane);
    if (frame.lane > 0 && index >= inlets_.size()) add_lanes(frame.lane);
    return inlets_[index];
  }
  std::uint64_t threshold(std::uint64_t used_bytes) const {
    const auto free_bytes =
        static_cast<double>(static_cast<std::int64_t>(size_bytes_ - used_bytes));
    return std::min<std::uint64_t>(static_cast<std::int64_t>(alpha_ * free_bytes),
                                   port_limit_bytes_);
  }
  void add_lanes(Lane last);
  Verdict overflow(Inlet& inlet, const Frame& frame);

  std::size_t arc_count_;
  bool has_pfc_;
  double alpha_;
  std::uint64_t size_bytes_;
  std::uint64_t port_limit_bytes_;
  std::optional<std::uint64_t> fixed_headroom_bytes_;
  /// By lane, then by arc. A lane is added when the first frame uses it.
  FlatArray<Inlet> inlets_;
  std::vector<std::uint64_t> used_bytes_;
};

}  // namespace fabricscope::frames
