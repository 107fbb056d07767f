#include <algorithm>

#include "sim/frame/core/network.h"

namespace fabricscope::frames {

ConnectionId Network::take_connection(Ways::WayId way) {
  if (way >= first_idle_.size()) first_idle_.resize(way + 1, none);
  const ConnectionId id = first_idle_[way];
  if (id != none) {
    first_idle_[way] = connections_[id].place;
    return id;
  }
  connections_.emplace_back().way_id = way;
  return static_cast<ConnectionId>(connections_.size() - 1);
}

ConnectionId Network::start(const Order& order) {
  const ConnectionId id = take_connection(order.way);
  Connection& connection = connections_[id];
  const Physics& physics = state_->topology().physics();
  const std::uint64_t size_bytes = order.size_bytes.value_or(0);
  const std::uint64_t frame_count = std::max<std::uint64_t>(physics.frame_count(size_bytes), 1);
  const std::uint64_t begin = connection.end;
  connection.end = order.size_bytes ? begin + frame_count : Connection::endless;
  connection.last_wire_bytes = static_cast<std::uint32_t>(
      wire_bytes_of({.size_bytes = size_bytes - (frame_count - 1) * physics.mtu_bytes}, physics));
  const Time repeated = order.repeated - std::exchange(connection.repeated, order.repeated);
  if (connection.dcqcn.is_engaged())
    connection.dcqcn.age(-std::clamp<Time>(repeated, 0, now_ - connection.delivered_at));
  connection.message = order.message;
  connection.most_gbps = order.most_gbps;
  connection.is_paced = connection.is_paced || std::isfinite(order.most_gbps);
  connection.is_active = true;
  connection.active_at = connection.delivered_at = now_;
  connection.timeout = transport_->first_timeout().count();
  connection.retry_count = 0;
  connection.resent_count = 0;
  connection.lost_on = none;
  connection.loss_cause = StallCause::retry_limit;
  connection.place = static_cast<std::uint32_t>(active_.size());
  active_.push_back(id);
  finite_count_ += order.size_bytes ? 1 : 0;
  ++turnover_;

  const Way& way = ways_->way(order.way);
  if (const std::size_t slot_count = ways_->slots(way.out).size(); slot_count > 1) {
    std::uint32_t& turn = source_turns_[way.src];
    connection.turn =
        static_cast<std::uint32_t>((turn + slot_count - begin % slot_count) % slot_count);
    turn = static_cast<std::uint32_t>((turn + frame_count) % slot_count);
  }
  lay_strands(id, begin);
  set_timer(id);
  if (!deadlock_.empty()) watch_for_deadlock();
  return id;
}

void Network::follow_new_routes() {
  ++turnover_;
  for (const ConnectionId id : active_) {
    Connection& connection = connections_[id];
    std::uint64_t from = connection.sent_high;
    for (std::uint32_t i = 0; i < connection.strand_count; ++i)
      from = std::min(from, strands_[connection.first_strand + i].next);
    lay_strands(id, from);
  }
}

/// Gives a connection the way that is in force, and lets it send from a frame on.
void Network::lay_strands(ConnectionId id, std::uint64_t from) {
  Connection& connection = connections_[id];
  const Step old_out = connection.way.out;
  connection.way = ways_->way(connection.way_id);
  connection.has_had_relay = connection.has_had_relay || connection.way.onward != nowhere;
  if (connection.way.out == nowhere) connection.loss_cause = StallCause::no_route;
  if (connection.way.out != old_out) {
    for (std::uint32_t i = 0; i < connection.strand_count; ++i)
      strands_[connection.first_strand + i].connection = none;
    connection.first_strand = static_cast<std::uint32_t>(strands_.size());
    const std::span<const Hop> slots = ways_->slots(connection.way.out);
    double line_gbps = INFINITY;
    for (const Hop& slot : slots) {
      const auto laid = std::span(strands_).subspan(connection.first_strand);
      if (std::ranges::find(laid, slot.arc, &Strand::arc) != laid.end()) continue;
      const double share = static_cast<double>(std::ranges::count(slots, slot.arc, &Hop::arc)) /
                           static_cast<double>(slots.size());
      strands_.push_back({.first_fresh = connection.sent_high,
                          .connection = id,
                          .arc = slot.arc,
                          .share = static_cast<float>(share)});
      line_gbps = std::min(line_gbps, state_->topology().link(link_of(slot.arc)).rate_gbps / share);
    }
    connection.strand_count = static_cast<std::uint32_t>(strands_.size() - connection.first_strand);
    if (!connection.dcqcn.is_engaged()) connection.dcqcn = Dcqcn(line_gbps);
  }
  for (std::uint32_t i = 0; i < connection.strand_count; ++i)
    seek(strands_[connection.first_strand + i], connection, from);
  rouse(id);
}

/// Moves a strand to the first of its own frames from this one on.
void Network::seek(Strand& strand, const Connection& connection, std::uint64_t from) const {
  const std::span<const Hop> slots = ways_->slots(connection.way.out);
  strand.next = from;
  if (slots.size() == 1) return;
  std::size_t slot = (from + connection.turn) % slots.size();
  for (; slots[slot].arc != strand.arc; ++strand.next)
    slot = slot + 1 == slots.size() ? 0 : slot + 1;
  strand.slot = static_cast<std::uint32_t>(slot);
}

[[gnu::noinline]] void Network::rouse(ConnectionId id) {
  Connection& connection = connections_[id];
  connection.is_blocked = false;
  for (std::uint32_t i = 0; i < connection.strand_count; ++i)
    if (strands_[connection.first_strand + i].state == Strand::State::asleep)
      join_ring(connection.first_strand + i);
}

bool Network::is_waiting(ConnectionId id) const {
  const Connection& connection = connections_[id];
  return std::ranges::all_of(
      std::span(strands_).subspan(connection.first_strand, connection.strand_count),
      [](const Strand& strand) { return strand.state == Strand::State::asleep; });
}

void Network::join_ring(std::uint32_t id) {
  Strand& strand = strands_[id];
  Port& port = ports_[strand.arc];
  strand.state = Strand::State::in_ring;
  strand.next_in_ring =
      port.last_strand == none ? id : std::exchange(strands_[port.last_strand].next_in_ring, id);
  port.last_strand = id;
  port.waiting |= own_bit;
  if (!port.is_woken) serve(strand.arc);
}

/// Gives the first strand of the ring its turn. It leaves the ring where it could not take the
/// next.
void Network::send_own(ArcId arc) {
  Port& port = ports_[arc];
  const std::uint32_t id = strands_[port.last_strand].next_in_ring;
  Strand& strand = strands_[id];
  strand.state = Strand::State::asleep;
  if (strand.connection != none) {
    Connection& connection = connections_[strand.connection];
    if (connection.is_active && !(connection.is_paced && is_held_back(id, now_)) &&
        send_next(strand, connection) && !(connection.is_paced && is_held_back(id, port.free_at))) {
      strand.state = Strand::State::in_ring;
      port.last_strand = id;
      return;
    }
  }
  strands_[port.last_strand].next_in_ring = strand.next_in_ring;
  if (id != port.last_strand) return;
  port.last_strand = none;
  port.waiting &= ~own_bit;
}

/// Whether a strand's rate forbids a frame at this time. It is then woken when it may send, or when
/// its rate changes.
bool Network::is_held_back(std::uint32_t id, Time start) {
  Strand& strand = strands_[id];
  Connection& connection = connections_[strand.connection];
  double rate_gbps = connection.most_gbps;
  if (const auto& settings = transport_->dcqcn; settings && connection.dcqcn.is_engaged()) {
    rate_gbps = std::min(rate_gbps, connection.dcqcn.rate_gbps(now_, *settings));
    ++chance_count_;
  }
  connection.is_paced = std::isfinite(rate_gbps);
  const Time due =
      strand.sent_at + static_cast<Time>(8000.0 * full_wire_bytes_ / (rate_gbps * strand.share));
  if (due <= start) return false;
  strand.state = Strand::State::paced;
  calendar_.add(std::min(due, connection.dcqcn.next_change())) = {.owner = id, .kind = Kind::pace};
  return true;
}

/// Sends a frame if there is one to send. Returns whether there may be another.
bool Network::send_next(Strand& strand, Connection& connection) {
  Repair* const repair = connection.repair == none ? nullptr : &repairs_[connection.repair];
  const auto has_repairs = [&] {
    return repair != nullptr && repair->resent_count < repair->to_resend.size();
  };
  if (strand.next < connection.acked) seek(strand, connection, connection.acked);
  std::uint64_t number = strand.next;
  const std::uint32_t slot = strand.slot;
  bool is_resent = true;
  if (has_repairs()) {
    number = repair->to_resend[repair->resent_count++];
    if (number < connection.acked) return true;
  } else {
    if (number >= connection.end) return false;
    if (number >= connection.acked + window_count_) {
      connection.is_blocked = true;
      return false;
    }
    is_resent = number < strand.first_fresh;
    if (connection.expected >= connection.sent_high) connection.active_at = now_;
    strand.first_fresh = std::max(strand.first_fresh, number + 1);
    connection.sent_high = std::max(connection.sent_high, number + 1);
    seek(strand, connection, number + 1);
  }
  if (is_resent) ++totals_.resent_count;
  strand.sent_at = now_;
  ++connection.underway_count;
  transmit(
      {.number = static_cast<std::uint32_t>(number),
       .owner = strand.connection,
       .wire_bytes = number + 1 == connection.end ? connection.last_wire_bytes : full_wire_bytes_,
       .is_resent = is_resent},
      ways_->through(connection.way.out, slot), 0);
  return strand.next < connection.end || has_repairs();
}

void Network::stop(ConnectionId id) {
  if (connections_[id].is_active) retire(id);
}

/// Only a connection whose message is whole is used again.
[[gnu::noinline]] void Network::retire(ConnectionId id) {
  Connection& connection = connections_[id];
  connection.is_active = false;
  connections_[active_.back()].place = connection.place;
  active_[connection.place] = active_.back();
  active_.pop_back();
  finite_count_ -= connection.is_endless() ? 0 : 1;
  ++turnover_;
  if (connection.expected < connection.end) return;
  connection.acked = connection.end;
  connection.place = std::exchange(first_idle_[connection.way_id], id);
}

void Network::age_rates(Time span, const std::vector<bool>& is_held) {
  if (!transport_->dcqcn) return;
  for (Connection& connection : connections_)
    if (!connection.is_active || !is_held[connection.place]) connection.dcqcn.age(span);
}

}  // namespace fabricscope::frames
