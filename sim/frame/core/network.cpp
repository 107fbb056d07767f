#include "sim/frame/core/network.h"

#include <algorithm>

#include "model/basics/quantile.h"

namespace fabricscope::frames {
namespace {

/// An ACK has the headers of any frame, and four bytes of its own.
constexpr std::uint32_t ack_payload_bytes = 4;
/// A link counts as congested from a queue of this many full frames, for adaptive routing too.
constexpr std::uint64_t congested_frame_count = 16;
constexpr int buckets_per_frame = 32;
/// The events between two stages of fetching, which pays where ports outgrow the nearest caches.
constexpr std::size_t prefetch_stage = Calendar::lookahead / 4;
constexpr std::size_t least_prefetched_port_count = 4096;

/// Buckets are wide enough for most hops to fall within the wheel. In a large fabric they are a
/// good part of a frame's time, so that there are many events to look ahead to.
Calendar calendar_for(const Topology& topology) {
  const Physics& physics = topology.physics();
  std::vector<Duration> frame_times{Duration()};
  std::vector<Duration> hop_times{Duration()};
  for (LinkId link = 0; link < topology.link_count(); ++link) {
    frame_times.push_back(
        serialisation_time(physics.wire_bytes(physics.mtu_bytes), topology.link(link).rate_gbps));
    hop_times.push_back(topology.latency(link) + physics.switch_latency + frame_times.back());
  }
  const Duration for_reach = quantile(std::span(hop_times), 0.75) * 3 / Calendar::bucket_count;
  const Duration for_size = quantile(std::span(frame_times), 0.5) / buckets_per_frame;
  return Calendar(std::max(for_reach, for_size).count());
}

}  // namespace

Network::Network(FabricState& state, Ways& ways)
    : state_(&state),
      ways_(&ways),
      transport_(&state.transport()),
      calendar_(calendar_for(state.topology())),
      random_(stream_seed(state.options().seed, SeedStream::frames)),
      ports_(state.topology().arc_count()),
      logs_(ports_.size()),
      buffers_(state.topology(), state.transport()),
      source_turns_(state.topology().node_count()) {
  const Topology& topology = state.topology();
  const Physics& physics = topology.physics();
  switch_latency_ = physics.switch_latency.count();
  full_wire_bytes_ = physics.mtu_bytes + physics.frame_overhead_bytes;
  control_wire_bytes_ = physics.frame_overhead_bytes + ack_payload_bytes;
  window_count_ = std::max<std::uint64_t>(transport_->window_bytes / physics.mtu_bytes, 1);
  ack_frame_count_ = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(transport_->ack_frame_count, (window_count_ + 1) / 2));
  notable_bytes_ = congested_frame_count * full_wire_bytes_;
  if (transport_->ecn) notable_bytes_ = std::min(notable_bytes_, transport_->ecn->min_bytes);
  if (state.dodges_queues()) dodged_bytes_ = congested_frame_count * full_wire_bytes_;
  if (state.resources().has_shared_ports()) shared_free_at_.resize(state.resources().count());
  if (state.options().is_watched) counter_places_.assign(ports_.size(), none);
  for (ArcId arc = 0; arc < ports_.size(); ++arc) {
    const NodeId tail = topology.tail(arc);
    const NodeId head = topology.head(arc);
    ports_[arc].climbs = topology.is_endpoint(tail) && (!topology.is_endpoint(head) || head > tail);
    follow(arc);
    lead_ = std::min(lead_,
                     ports_[arc].time_for(std::min(4 * control_wire_bytes_, full_wire_bytes_ / 8)));
  }
}

void Network::play_until(Time limit) {
  const bool has_probes = underway_count_ > 0;
  do {
    stop_at_ = std::max(std::min(limit, next_timer()), now_);
    play_frames();
    if (stop_at_ == no_time) return;
    now_ = stop_at_;
    if (now_ >= deadlock_check_at_) check_for_deadlock();
    fire_timers();
  } while (now_ < limit && news_.empty() && !(has_probes && underway_count_ == 0));
}

void Network::play_frames() {
  const bool is_large = ports_.size() >= least_prefetched_port_count && !strands_.empty();
  while (const Event* event = calendar_.take(stop_at_)) {
    if (is_large) prefetch();
    now_ = event->time;
    handle(event->frame);
  }
}

/// In a large fabric nearly every event would wait for memory. So what it needs is fetched in
/// stages, each of which reads what the one before has fetched. The kinds of events come in no
/// order that a processor could guess, so this chooses between addresses and does not branch.
[[gnu::always_inline]] inline void Network::prefetch() const {
  const Event* const upcoming = calendar_.upcoming();
  const auto if_or_first = [](bool holds, std::uint32_t index) {
    return index & -static_cast<std::uint32_t>(holds);
  };
  const auto port_of = [&](const Frame& frame) {
    return if_or_first(frame.kind >= Kind::port_free, or_first(frame.arc));
  };
  const auto connection_of = [&](const Frame& frame) {
    return if_or_first((frame.step == arrived) & (frame.kind <= Kind::nak), frame.owner);
  };
  ways_->prefetch_fork(upcoming[4 * prefetch_stage].frame.step);
  const Frame& first = upcoming[3 * prefetch_stage].frame;
  ways_->prefetch_slot(first.step);
  prefetch_item(ports_, port_of(first));
  prefetch_item(connections_, connection_of(first));
  prefetch_item(connections_, connection_of(first), 64);

  // A frame that has arrived is answered by the port that it came to.
  const Frame& second = upcoming[2 * prefetch_stage].frame;
  const ArcId arc = or_first(second.arc);
  prefetch_item(ports_, or_first(ways_->likely_arc(second.step)) +
                            if_or_first(second.step == arrived, opposite(arc)));
  buffers_.prefetch(if_or_first(second.kind == Kind::data, arc));
  const Port& woken = ports_[port_of(second)];
  queues_.prefetch(or_first(woken.first_lane.first));
  prefetch_item(strands_, or_first(woken.last_strand));

  const Port& served = ports_[port_of(upcoming[prefetch_stage].frame)];
  buffers_.prefetch(or_first(queues_.first_arc(served.first_lane)));
  const ConnectionId sender = or_first(strands_[or_first(served.last_strand)].connection);
  prefetch_item(connections_, sender);
  prefetch_item(connections_, sender, 64);
}

inline void Network::handle(const Frame& frame) {
  switch (frame.kind) {
    case Kind::data:
      return frame.step == arrived ? receive_data(frame) : forward(frame);
    case Kind::ack:
    case Kind::nak:
      return frame.step == arrived ? receive_answer(frame) : forward_control(frame);
    case Kind::port_free:
      ports_[frame.arc].is_woken = false;
      return serve(frame.arc);
    case Kind::pace:
      return join_ring(frame.owner);
    case Kind::pause_toggle:
      return take_toggle(frame.arc, frame.lane);
    case Kind::request:
    case Kind::reply:
      return move_probe(frame);
  }
}

[[gnu::noinline]] FluidCounters& Network::counters_at(ArcId arc) {
  if (counter_places_.empty()) return unread_counters_;
  std::uint32_t& place = counter_places_[arc];
  if (place == none) {
    if (!state_->has_counters_at(arc)) return unread_counters_;
    place = static_cast<std::uint32_t>(counters_.size());
    counters_.emplace_back(arc, FluidCounters());
  }
  return counters_[place].second;
}

void Network::note_congestion(ArcId arc) {
  if (ports_[arc].is_congested || counter_places_.empty()) return;
  ports_[arc].is_congested = true;
  congested_.push_back(arc);
}

void Network::count_bytes() {
  if (counter_places_.empty() || hop_count_ == tallied_hop_count_) return;
  for (ArcId arc = 0; arc < logs_.size(); ++arc) {
    const std::uint64_t total = ports_[arc].sent_bytes;
    const auto bytes = static_cast<double>(total - std::exchange(logs_[arc].tallied_bytes, total));
    if (bytes == 0) continue;
    counters_at(arc).received_bytes += bytes;
    counters_at(opposite(arc)).sent_bytes += bytes;
  }
}

Tally Network::take_tally() {
  count_bytes();
  count_storms(now_ - std::exchange(tallied_at_, now_));
  Tally tally{std::exchange(totals_, {}), {counters_.begin(), counters_.end()}};
  tally.totals.hop_count =
      static_cast<double>(hop_count_ - std::exchange(tallied_hop_count_, hop_count_));
  for (const auto& [arc, counters] : std::exchange(counters_, {})) counter_places_[arc] = none;
  for (const ArcId arc : std::exchange(congested_, {})) {
    ports_[arc].is_congested = false;
    tally.congested_links.insert(link_of(arc));
  }
  for (const ArcId arc : deadlock_) tally.congested_links.insert(link_of(arc));
  return tally;
}

std::size_t Network::size_bytes() const {
  return calendar_.size_bytes() + ports_.size() * (sizeof(Port) + sizeof(PortLog)) +
         queues_.size_bytes() + buffers_.size_bytes() + connections_.size() * sizeof(Connection) +
         strands_.size() * sizeof(Strand) + repairs_.size() * sizeof(Repair) +
         packets_.size() * sizeof(ProbePacket);
}

}  // namespace fabricscope::frames
