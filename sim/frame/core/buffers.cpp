#include "sim/frame/core/buffers.h"

namespace fabricscope::frames {
namespace {

/// Where each input has a buffer of its own, the shared one never limits it.
constexpr std::uint64_t boundless_bytes = std::uint64_t{1} << 50;

}  // namespace

Buffers::Buffers(const Topology& topology, const Transport& transport)
    : arc_count_(topology.arc_count()),
      has_pfc_(transport.has_pfc),
      alpha_(transport.alpha),
      size_bytes_(transport.port_buffer_bytes ? boundless_bytes : transport.buffer_bytes),
      port_limit_bytes_(transport.port_buffer_bytes.value_or(transport.buffer_bytes)),
      fixed_headroom_bytes_(transport.headroom_bytes),
      inlets_(arc_count_),
      used_bytes_(topology.node_count()) {
  for (ArcId arc = 0; arc < arc_count_; ++arc) inlets_[arc].node = topology.head(arc) & INT32_MAX;
}

void Buffers::size_headroom(ArcId arc, std::uint64_t in_flight_bytes) {
  for (std::size_t index = arc; index < inlets_.size(); index += arc_count_)
    inlets_[index].headroom_limit_bytes = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(fixed_headroom_bytes_.value_or(in_flight_bytes), UINT32_MAX));
}

void Buffers::add_lanes(Lane last) {
  while (inlets_.size() < index_of(0, last) + arc_count_) {
    const Inlet below = inlets_[inlets_.size() - arc_count_];
    inlets_.push_back({.headroom_limit_bytes = below.headroom_limit_bytes, .node = below.node});
  }
}

Buffers::Verdict Buffers::overflow(Inlet& inlet, const Frame& frame) {
  if (std::uint64_t{inlet.headroom_bytes} + frame.wire_bytes > inlet.headroom_limit_bytes)
    return Verdict::dropped;
  inlet.headroom_bytes += frame.wire_bytes;
  if (inlet.has_asked) return Verdict::stored;
  inlet.has_asked = true;
  return Verdict::stored_and_pause;
}

}  // namespace fabricscope::frames
