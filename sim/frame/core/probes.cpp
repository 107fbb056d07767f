#include "sim/frame/core/network.h"

namespace fabricscope::frames {

void Network::launch(ProbePacket packet, Time delay) {
  packet.left_at = now_ + delay;
  calendar_.add(packet.left_at) = {.number = probe_generation_,
                                   .owner = static_cast<std::uint32_t>(packets_.size()),
                                   .wire_bytes = packet.wire_bytes,
                                   .kind = Kind::request};
  packets_.push_back(packet);
  ++underway_count_;
}

std::vector<ProbePacket> Network::take_probes() {
  ++probe_generation_;
  underway_count_ = 0;
  return std::exchange(packets_, {});
}

void Network::end_probe() {
  if (--underway_count_ == 0) stop_at_ = now_;
}

/// A packet meets an arc's faults when it has crossed it. Jitter and a fault's delay are added to
/// its time and not played, since they hold up nothing else.
[[gnu::noinline]] void Network::move_probe(Frame frame) {
  if (frame.number != probe_generation_) return;
  ProbePacket& packet = packets_[frame.owner];
  const FlowKey reply{packet.request.dst, packet.request.src, packet.request.plane,
                      packet.reply_sport};
  if (frame.arc == none) {
    frame.step = ways_->probe_step(packet.request, packet.is_sprayed);
  } else {
    const FlowKey& key = frame.kind == Kind::request ? packet.request : reply;
    if (state_->pass(frame.arc, key, state_->cross(frame.arc, key, 1, packet.random),
                     packet.random) == 0)
      return end_probe();
    packet.transit_ns += state_->faults().arc(frame.arc).extra_delay_ns;
    if (const double jitter_ns = to_ns(state_->options().jitter); jitter_ns > 0)
      packet.transit_ns += packet.random.exponential(jitter_ns);
  }
  if (frame.step == arrived) {
    if (frame.is_marked) ++state_->readings.counters[frame.arc].ecn_marked;
    packet.is_delivered = true;
    if (frame.kind == Kind::reply || !packet.has_reply) {
      packet.is_complete = true;
      packet.transit_ns += to_ns(Duration(now_ - packet.left_at));
      return end_probe();
    }
    frame = {.number = frame.number,
             .owner = frame.owner,
             .step = ways_->probe_step(reply, packet.is_sprayed),
             .wire_bytes = frame.wire_bytes,
             .kind = Kind::reply};
  }
  const auto draw = [&](Step step) { return ways_->pick(step, packet.random.next()); };
  const Hop hop = draw(frame.step);
  if (hop.arc == none) return end_probe();
  offer(frame, ports_[hop.arc].queued_bytes > dodged_bytes_ ? dodge(frame.step, hop, draw) : hop);
}

}  // namespace fabricscope::frames
