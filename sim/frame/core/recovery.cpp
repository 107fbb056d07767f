#include <algorithm>

#include "sim/frame/core/network.h"

namespace fabricscope::frames {

Repair& Network::repair_of(Connection& connection) {
  if (connection.repair == none) {
    connection.repair = static_cast<std::uint32_t>(repairs_.size());
    repairs_.emplace_back();
  }
  return repairs_[connection.repair];
}

bool Network::tells_late_from_lost(const Connection& connection) const {
  return connection.way.is_spread && transport_->takes_reordering;
}

void Network::receive_data(const Frame& frame) {
  const ConnectionId id = frame.owner;
  Connection& connection = connections_[id];
  if (connection.has_had_relay && state_->topology().head(frame.arc) != connection.way.dst) {
    (calendar_.add(now_ + switch_latency_) = frame).step = connection.way.onward;
    return;
  }
  --connection.underway_count;
  bool is_cnp = false;
  if (frame.is_marked) {
    FluidCounters& counters = counters_at(frame.arc);
    ++counters.ecn_marked;
    if (const auto& dcqcn = transport_->dcqcn; dcqcn && now_ >= connection.cnp_allowed_at) {
      connection.cnp_allowed_at = now_ + dcqcn->cnp_gap.count();
      ++counters.cnp_sent;
      is_cnp = true;
    }
  }
  const std::uint64_t number = widen(frame.number, connection.expected);
  bool is_ack_due = number < connection.expected;
  if (connection.is_active && number == connection.expected) {
    connection.expected =
        connection.repair == none ? number + 1 : repairs_[connection.repair].early.fill(number);
    connection.delivered_at = now_;
    connection.has_sent_nak = false;
    connection.unacked_count += static_cast<std::uint32_t>(connection.expected - number);
    is_ack_due = connection.unacked_count >= ack_frame_count_;
    if (connection.expected == connection.end) {
      is_ack_due = true;
      const Port& port = ports_[connection.lost_on == none ? frame.arc : connection.lost_on];
      tell(News::What::delivered, connection,
           static_cast<Time>(connection.resent_count) * port.time_for(full_wire_bytes_));
      retire(id);
    }
  } else if (connection.is_active && number > connection.expected) {
    receive_out_of_order(id, number);
  }
  if (connection.repair != none && !repairs_[connection.repair].unnoticed.empty())
    ask_for_lost(id, number);
  if (!is_ack_due && !is_cnp) return;
  connection.unacked_count = 0;
  answer(id, Kind::ack, connection.expected, is_cnp);
}

/// Each gap is asked for once. If that NAK or the frame is lost again, only a timeout helps.
void Network::receive_out_of_order(ConnectionId id, std::uint64_t number) {
  Connection& connection = connections_[id];
  const bool is_patient = tells_late_from_lost(connection);
  if (!is_patient && transport_->recovery == Recovery::go_back_n) {
    if (!std::exchange(connection.has_sent_nak, true))
      answer(id, Kind::nak, connection.expected, false);
    return;
  }
  Repair& repair = repair_of(connection);
  if (repair.early.contains(number, connection.expected)) return;
  repair.early.add(number, connection.expected);
  if (!is_patient)
    for (std::uint64_t gap = std::max(repair.seen_high, connection.expected); gap < number; ++gap)
      answer(id, Kind::nak, gap, false);
  repair.seen_high = std::max(repair.seen_high, number + 1);
}

/// The receiver of a sprayed message misses a lost frame when a later one arrives.
[[gnu::noinline]] void Network::ask_for_lost(ConnectionId id, std::uint64_t arrived_number) {
  const Connection& connection = connections_[id];
  std::erase_if(repairs_[connection.repair].unnoticed, [&](std::uint64_t lost) {
    if (lost >= connection.expected && lost < arrived_number) answer(id, Kind::nak, lost, false);
    return lost < std::max(arrived_number, connection.expected);
  });
}

void Network::answer(ConnectionId id, Kind kind, std::uint64_t number, bool is_cnp) {
  ++connections_[id].underway_count;
  forward_control({.number = static_cast<std::uint32_t>(number),
                   .owner = id,
                   .step = connections_[id].way.back,
                   .wire_bytes = control_wire_bytes_,
                   .kind = kind,
                   .is_marked = is_cnp});
}

void Network::receive_answer(const Frame& frame) {
  const ConnectionId id = frame.owner;
  Connection& connection = connections_[id];
  --connection.underway_count;
  if (const auto& dcqcn = transport_->dcqcn; frame.is_marked && dcqcn) {
    ++counters_at(frame.arc).cnp_received;
    ++connection.cnp_count;
    ++chance_count_;
    connection.dcqcn.on_cnp(now_, *dcqcn);
    connection.is_paced = true;
  }
  const std::uint64_t number = widen(frame.number, connection.acked);
  if (!connection.is_active || number < connection.acked) return;
  if (frame.kind == Kind::nak) return resend(id, number);
  if (number == connection.acked) return;
  connection.acked = number;
  connection.active_at = now_;
  if (connection.has_timed_out) {
    connection.has_timed_out = false;
    connection.retry_count = 0;
    connection.timeout = transport_->first_timeout().count();
    set_timer(id);
  }
  if (connection.is_blocked) rouse(id);
}

[[gnu::noinline]] void Network::resend(ConnectionId id, std::uint64_t number) {
  Connection& connection = connections_[id];
  if (transport_->recovery == Recovery::selective) {
    Repair& repair = repair_of(connection);
    if (repair.resent_count == repair.to_resend.size()) {
      repair.to_resend.clear();
      repair.resent_count = 0;
    }
    repair.to_resend.push_back(number);
    ++connection.resent_count;
    return rouse(id);
  }
  if (tells_late_from_lost(connection)) {
    Repair& repair = repair_of(connection);
    if (number >= repair.rewound_from && number < repair.rewound_until) return;
    repair.rewound_from = number;
    repair.rewound_until = connection.sent_high;
  }
  connection.active_at = now_;
  connection.resent_count += connection.sent_high - number;
  go_back(id, number);
}

void Network::go_back(ConnectionId id, std::uint64_t number) {
  const Connection& connection = connections_[id];
  for (Strand& strand :
       std::span(strands_).subspan(connection.first_strand, connection.strand_count))
    seek(strand, connection, std::min(strand.next, number));
  rouse(id);
}

/// A timer is left to run out while the deadline moves on, and is then set again.
[[gnu::noinline]] void Network::set_timer(ConnectionId id) {
  Connection& connection = connections_[id];
  const Time due = std::max(deadline(id), now_);
  if (connection.timer_at <= due) return;
  connection.timer_at = due;
  timers_.emplace(due, id);
  stop_at_ = std::min(stop_at_, due);
}

void Network::age_timeout(ConnectionId id, Time span) {
  connections_[id].active_at -= span;
  connections_[id].delivered_at -= span;
  set_timer(id);
}

void Network::fire_timers() {
  while (!timers_.empty() && timers_.top().first <= now_) {
    const auto [time, id] = timers_.top();
    timers_.pop();
    Connection& connection = connections_[id];
    if (connection.timer_at != time) continue;
    connection.timer_at = no_time;
    if (connection.is_active && deadline(id) <= now_) time_out(id);
    if (connection.is_active) set_timer(id);
  }
}

void Network::time_out(ConnectionId id) {
  Connection& connection = connections_[id];
  connection.active_at = now_;
  // One that only waits for its turn is owed no ACK.
  if (connection.expected >= connection.sent_high && !is_waiting(id)) return;
  ++totals_.timeout_count;
  ++turnover_;
  ++chance_count_;
  connection.has_timed_out = true;
  const Time full = transport_->ack_timeout.count();
  const Time waited = std::exchange(connection.timeout, std::min(2 * connection.timeout, full));
  if (!connection.is_endless()) {
    const bool gives_up = waited == full && ++connection.retry_count > transport_->retry_count;
    tell(gives_up ? News::What::failed : News::What::timed_out, connection, waited);
    if (gives_up) return retire(id);
  }
  if (connection.repair != none) repairs_[connection.repair].unnoticed.clear();
  if (transport_->recovery == Recovery::go_back_n) return go_back(id, connection.acked);

  Repair& repair = repair_of(connection);
  repair.to_resend.clear();
  repair.resent_count = 0;
  // Where the ACKs were lost, the first frame draws a new one.
  if (connection.acked < connection.expected) repair.to_resend.push_back(connection.acked);
  // While it still sends, the latest frames are on their way.
  const std::uint64_t until =
      is_waiting(id) ? connection.sent_high : std::max(repair.seen_high, connection.expected + 1);
  for (std::uint64_t number = connection.expected; number < until; ++number)
    if (!repair.early.contains(number, connection.expected)) repair.to_resend.push_back(number);
  rouse(id);
}

[[gnu::noinline]] void Network::tell(News::What what, const Connection& connection,
                                     Time lost_time) {
  news_.push_back({what, connection.message, connection.loss_cause, connection.lost_on, lost_time});
  stop_at_ = now_;
}

}  // namespace fabricscope::frames
