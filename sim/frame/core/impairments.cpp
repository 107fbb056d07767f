#include <algorithm>

#include "sim/frame/core/network.h"

namespace fabricscope::frames {
namespace {

/// A storm holds a sender for its share of each longest pause.
Time storm_cycle_of(const Topology& topology, ArcId arc) {
  return from_ns(longest_pause_ns(topology.link(link_of(arc)).rate_gbps)).count();
}

bool is_probe(const Frame& frame) {
  return frame.kind == Kind::request || frame.kind == Kind::reply;
}

}  // namespace

void Network::follow(ArcId arc) {
  const Topology& topology = state_->topology();
  const FaultState& faults = state_->faults();
  const auto delay_of = [&](ArcId way) {
    return (topology.latency(link_of(way)) + from_ns(faults.arc(way).extra_delay_ns)).count();
  };
  const auto pace_of = [&](ArcId way) {
    return 8000 / (topology.link(link_of(way)).rate_gbps * faults.arc(way).rate_fraction);
  };
  Port& port = ports_[arc];
  port.delay = delay_of(arc);
  port.ps_per_byte = pace_of(arc);
  port.is_special =
      faults.impaired_arcs().contains(arc) || !state_->resources().ports_of(arc).empty();
  storms_.erase(arc);
  if (faults.arc(arc).pause_fraction > 0 && !faults.arc(arc).down) storms_.insert(arc);
  storm_cycle_ = 0;
  ++turnover_;

  // The frame that is over the threshold, the round trip of the pause behind a full frame, and the
  // frame that the sender has begun by then.
  const double reaction_ps =
      static_cast<double>(port.delay + switch_latency_ + delay_of(opposite(arc)) +
                          transport_->pause_response.count()) +
      (full_wire_bytes_ + control_wire_bytes_) * pace_of(opposite(arc));
  buffers_.size_headroom(arc, static_cast<std::uint64_t>(reaction_ps / port.ps_per_byte) +
                                  std::uint64_t{3} * full_wire_bytes_);
}

/// Returns the place of the frame in the calendar, unless it is lost.
[[gnu::noinline]] Frame* Network::transmit_specially(ArcId arc, const Frame& frame, Time arrival) {
  const FabricResources& resources = state_->resources();
  const Time own_end = ports_[arc].free_at;
  for (const auto [id, weight] : resources.ports_of(arc)) {
    const auto busy = static_cast<Time>(1e3 * frame.wire_bytes * weight / resources.capacity(id));
    shared_free_at_[id] = std::max(shared_free_at_[id], now_) + busy;
    ports_[arc].free_at = std::max(ports_[arc].free_at, shared_free_at_[id]);
  }
  arrival += ports_[arc].free_at - own_end;
  if (is_probe(frame)) arrival -= from_ns(state_->faults().arc(arc).extra_delay_ns).count();
  return is_probe(frame) || survives(arc, frame) ? &calendar_.add(arrival) : nullptr;
}

bool Network::survives(ArcId arc, const Frame& frame) {
  const FaultState& faults = state_->faults();
  const Connection& connection = connections_[frame.owner];
  FlowKey key{connection.way.src, connection.way.dst, state_->topology().plane(arc),
              connection.way.sport};
  if (frame.kind != Kind::data) std::swap(key.src, key.dst);
  const bool is_down = faults.arc(arc).down;
  if (is_down || faults.swallows(arc, key)) {
    lose(frame, arc, is_down ? StallCause::link_down : StallCause::blackhole);
    return false;
  }
  const double loss_rate = faults.loss_rate(arc, key.dst);
  if (loss_rate == 0) return true;
  if (frame.kind == Kind::data && !connection.is_endless()) ++exposed_count_;
  const double luck = random_.uniform();
  if (luck >= loss_rate) return true;
  if (luck < faults.arc(arc).loss_rate)
    ++counters_at(arc).crc_errors;
  else if (state_->topology().is_endpoint(state_->topology().head(arc)))
    ++counters_at(arc).discards;
  lose(frame, arc, StallCause::retry_limit);
  return false;
}

[[gnu::noinline]] void Network::lose(const Frame& frame, ArcId arc, StallCause cause) {
  if (is_probe(frame)) {
    if (frame.number == probe_generation_) end_probe();
    return;
  }
  ++totals_.dropped_count;
  Connection& connection = connections_[frame.owner];
  --connection.underway_count;
  if (frame.kind == Kind::data || connection.lost_on == none) {
    connection.lost_on = arc;
    connection.loss_cause = cause;
  }
  if (frame.kind == Kind::data && !frame.is_resent && tells_late_from_lost(connection))
    repair_of(connection).unnoticed.push_back(widen(frame.number, connection.expected));
}

/// The end of the pause by which a storm holds an arc now, or now.
[[gnu::noinline]] Time Network::storm_end(ArcId arc) {
  const ArcCondition& condition = state_->faults().arc(arc);
  if (condition.pause_fraction == 0 || condition.down) return now_;
  const Time cycle = storm_cycle_of(state_->topology(), arc);
  storm_cycle_ = std::max(storm_cycle_, cycle);
  ++chance_count_;
  const auto held = static_cast<Time>(condition.pause_fraction * static_cast<double>(cycle));
  return now_ + std::max<Time>(held - now_ % cycle, 0);
}

void Network::count_storms(Time span) {
  if (span == 0) return;
  for (const ArcId arc : storms_) {
    const double count =
        static_cast<double>(span) / static_cast<double>(storm_cycle_of(state_->topology(), arc));
    totals_.pause_count += count;
    counters_at(arc).pause_sent += count;
    counters_at(opposite(arc)).pause_received += count;
    note_congestion(arc);
  }
}

Time Network::paused_time(ArcId arc) const {
  return logs_[arc].paused_time + (ports_[arc].paused != 0 ? now_ - logs_[arc].toggled_at : 0);
}

}  // namespace fabricscope::frames
