// A frame that finds its port idle leaves at once, and costs one event a hop. Only a frame that
// must wait is charged to a buffer, and only a port with such frames is woken when it is free.

#include <algorithm>
#include <bit>

#include "sim/frame/core/network.h"

namespace fabricscope::frames {

FrameQueues::Queue& Network::queue_of(ArcId arc, Lane lane) {
  if (lane == 0) return ports_[arc].first_lane;
  if (upper_lanes_.size() < lane * ports_.size()) upper_lanes_.resize(lane * ports_.size());
  return upper_lanes_[(lane - 1) * ports_.size() + arc];
}

void Network::forward(const Frame& frame) {
  const Hop hop = ways_->next(frame.step);
  if (hop.arc == none) return lose(frame, none, StallCause::no_route);
  if (ports_[hop.arc].queued_bytes > dodged_bytes_) [[unlikely]]
    return offer(frame, dodge(frame.step, hop, [&](Step step) { return ways_->next(step); }));
  offer(frame, hop);
}

/// Every ring of links has a lowest node. Where that is an endpoint, a frame moves up a lane, so no
/// lane has a ring of frames that wait for each other through an endpoint.
void Network::offer(const Frame& frame, Hop hop) {
  const Port& port = ports_[hop.arc];
  Lane lane = frame.lane;
  if (port.climbs && frame.arc != none && ports_[opposite(frame.arc)].climbs && lane < last_lane)
    ++lane;
  const bool is_idle =
      (Time{port.free_at > now_ + lead_} | port.waiting | port.paused | Time{port.is_special}) == 0;
  is_idle ? transmit(frame, hop, lane) : enqueue(frame, hop, lane);
}

void Network::enqueue(const Frame& frame, Hop hop, Lane lane) {
  const ArcId arc = hop.arc;
  Port& port = ports_[arc];
  if (frame.arc != none) {
    const Buffers::Verdict verdict = buffers_.admit(frame, port.queued_bytes);
    if (verdict == Buffers::Verdict::dropped) {
      ++counters_at(opposite(arc)).discards;
      note_congestion(arc);
      return lose(frame, arc, StallCause::retry_limit);
    }
    if (verdict == Buffers::Verdict::stored_and_pause) {
      ++totals_.pause_count;
      ++counters_at(frame.arc).pause_sent;
      ++counters_at(opposite(frame.arc)).pause_received;
      ++logs_[frame.arc].pause_count;
      toggle_sender(frame.arc, frame.lane);
    }
  }
  queues_.push(queue_of(arc, lane), frame).step = hop.next;
  port.queued_bytes += frame.wire_bytes;
  port.waiting |= 1U << lane;
  if (!port.is_woken) serve(arc);
}

/// ACKs and CNPs have a class of their own, which goes first and is never paused. So one needs no
/// queue: it follows whatever the port has begun.
void Network::forward_control(const Frame& frame) {
  const Hop hop = ways_->pick(frame.step, std::uint64_t{frame.owner} << 32 | frame.number);
  if (hop.arc != none) return transmit(frame, hop, 0);
  --connections_[frame.owner].underway_count;
}

void Network::wake(ArcId arc, Time time) {
  ports_[arc].is_woken = true;
  calendar_.add(time) = {.arc = arc, .kind = Kind::port_free};
}

/// The node's own senders take turns with the frames that it forwards, and of those the one that
/// has waited longest goes first, unless its lane is paused.
void Network::serve(ArcId arc) {
  Port& port = ports_[arc];
  while (const std::uint32_t ready = port.waiting & ~port.paused) {
    if (port.free_at > now_ + lead_) return wake(arc, port.free_at);
    if (port.is_special)
      if (const Time end = storm_end(arc); end > now_) return wake(arc, end);
    const std::uint32_t lanes = ready & ~own_bit;
    port.was_own_turn = lanes == 0 || (ready != lanes && !port.was_own_turn);
    if (port.was_own_turn)
      send_own(arc);
    else
      dequeue(arc, lanes == 1 ? 0 : oldest_lane(arc, lanes));
  }
}

Lane Network::oldest_lane(ArcId arc, std::uint32_t lanes) {
  auto oldest = static_cast<Lane>(std::countr_zero(lanes));
  while ((lanes &= lanes - 1) != 0) {
    const auto lane = static_cast<Lane>(std::countr_zero(lanes));
    if (queues_.is_older(queue_of(arc, lane), queue_of(arc, oldest))) oldest = lane;
  }
  return oldest;
}

void Network::dequeue(ArcId arc, Lane lane) {
  Port& port = ports_[arc];
  FrameQueues::Queue& queue = queue_of(arc, lane);
  Frame& frame = queues_.pop(queue);
  if (queue.is_empty()) port.waiting &= ~(1U << lane);
  port.queued_bytes -= frame.wire_bytes;
  if (frame.arc != none && buffers_.release(frame)) toggle_sender(frame.arc, frame.lane);
  if (port.queued_bytes > notable_bytes_) {
    note_congestion(arc);
    const auto& ecn = transport_->ecn;
    if (ecn && port.queued_bytes > ecn->min_bytes && !frame.is_marked &&
        random_.chance(ecn->probability(static_cast<double>(port.queued_bytes)))) {
      frame.is_marked = true;
      ++totals_.marked_count;
      ++logs_[arc].marked_count;
    }
  }
  transmit(frame, {arc, frame.step}, lane);
}

/// A PFC frame waits for the one frame that its port has begun, and is never lost. Each toggles the
/// pause, so a change of delay that swaps two of them does no harm.
[[gnu::noinline]] void Network::toggle_sender(ArcId arc, Lane lane) {
  Port& back = ports_[opposite(arc)];
  const Time length = back.time_for(control_wire_bytes_);
  const Time start = std::clamp(back.free_at, now_, now_ + back.time_for(full_wire_bytes_));
  back.free_at = std::max(back.free_at, now_) + length;
  calendar_.add(start + length + back.delay + transport_->pause_response.count()) = {
      .arc = arc, .kind = Kind::pause_toggle, .lane = lane};
}

[[gnu::noinline]] void Network::take_toggle(ArcId arc, Lane lane) {
  Port& port = ports_[arc];
  PortLog& log = logs_[arc];
  if (port.paused != 0) log.paused_time += now_ - log.toggled_at;
  log.toggled_at = now_;
  port.paused ^= lane == 0 ? own_bit | 1U : 1U << lane;
  note_congestion(arc);
  watch_for_deadlock();
  if (!port.is_woken) serve(arc);
}

}  // namespace fabricscope::frames
