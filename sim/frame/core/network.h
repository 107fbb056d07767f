#pragma once

#include <algorithm>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "sim/frame/core/buffers.h"
#include "sim/frame/core/calendar.h"
#include "sim/frame/core/connection.h"
#include "sim/frame/core/port.h"
#include "sim/frame/core/probe_packet.h"
#include "sim/frame/core/tally.h"

namespace fabricscope::frames {

/// Something that has happened to a message.
struct News {
  enum class What : std::uint8_t { delivered, timed_out, failed };

  What what = What::delivered;
  std::uint32_t message = 0;
  /// Why and where it last lost a frame, or is stuck.
  StallCause cause = StallCause::retry_limit;
  ArcId arc = none;
  /// The time that it spent on frames sent again, or waited for this timeout.
  Time lost_time = 0;
};

/// A message to send.
struct Order {
  Ways::WayId way = 0;
  std::uint32_t message = 0;
  /// Absent: it never ends.
  std::optional<std::uint64_t> size_bytes;
  double most_gbps = INFINITY;
  /// All the time so far in which traffic was repeated and not played. A connection would have been
  /// busy then, so its rate does not recover in it.
  Time repeated = 0;
};

/// The ports, buffers and NICs of a fabric, and every frame in them. It is all flat arrays, so a
/// copy is a snapshot that can be played on. sim/frame/README.md has the model.
class Network {
 public:
  /// Both must outlive it and its copies.
  Network(FabricState& state, Ways& ways);

  Time now() const { return now_; }
  /// Plays all that is due up to a time, and stops there, or earlier at a moment that brings news
  /// or ends the last probe packet.
  void play_until(Time limit);

  ConnectionId start(const Order& order);
  /// Ends a message where it stands, without news.
  void stop(ConnectionId id);
  bool has_news() const { return !news_.empty(); }
  std::vector<News> take_news() { return std::exchange(news_, {}); }

  /// The packet leaves this much later.
  void launch(ProbePacket packet, Time delay);
  std::size_t probe_count() const { return packets_.size(); }
  std::size_t underway_probe_count() const { return underway_count_; }
  /// Those that are still under way count as lost.
  std::vector<ProbePacket> take_probes();

  /// The conditions of an arc have changed, or the routes have.
  void follow(ArcId arc);
  void follow_new_routes();

  /// What was counted since the last call.
  Tally take_tally();
  std::uint64_t hop_count() const { return hop_count_; }
  const Port& port(ArcId arc) const { return ports_[arc]; }
  const PortLog& log(ArcId arc) const { return logs_[arc]; }
  /// In all, by the PFC of full buffers.
  Time paused_time(ArcId arc) const;
  const Buffers& buffers() const { return buffers_; }
  /// Whether nothing will happen before a timeout or a new message.
  bool is_quiet() const { return calendar_.is_empty(); }
  Time next_timer() const {
    return std::min(deadlock_check_at_, timers_.empty() ? no_time : timers_.top().first);
  }
  /// Links in a ring, each of which is paused for good by frames that wait for the next.
  const Path& deadlock() const { return deadlock_; }
  std::size_t size_bytes() const;

  /// Those that carry a message.
  std::span<const ConnectionId> active() const { return active_; }
  const Connection& connection(ConnectionId id) const { return connections_[id]; }
  std::size_t finite_count() const { return finite_count_; }
  /// Counts the starts, ends and timeouts of messages, and the changes of conditions.
  std::uint64_t turnover() const { return turnover_; }
  /// Counts the frames of messages that end which took their chance on a lossy link.
  std::uint64_t exposed_count() const { return exposed_count_; }
  /// Counts whatever may turn out otherwise when the same messages are sent again.
  std::uint64_t chance_count() const { return chance_count_ + exposed_count_; }
  /// Whether adaptive routing has taken a frame off the way that its weights give.
  bool has_dodged() const { return has_dodged_; }
  /// The longest cycle of a pause storm that has held a frame; 0 for none.
  Time storm_cycle() const { return storm_cycle_; }
  /// Whether nothing will happen to a connection until its timeout.
  bool is_stuck(ConnectionId id) const {
    return connections_[id].underway_count == 0 && is_waiting(id);
  }
  /// When it times out. A NIC asks for an ACK before it falls silent, so the ACKs that a receiver
  /// saves up count as sent.
  Time deadline(ConnectionId id) const {
    const Connection& connection = connections_[id];
    return std::max(connection.active_at, connection.delivered_at) + connection.timeout;
  }

  /// For skipping a stretch of this length. Takes frames that have yet to be sent off a message.
  void credit(ConnectionId id, std::uint64_t frame_count) { connections_[id].end -= frame_count; }
  /// Lets time that the clock does not show pass for a connection's timeout, or for the recovery of
  /// the rates of all but those that `is_held`.
  void age_timeout(ConnectionId id, Time span);
  void age_rates(Time span, const std::vector<bool>& is_held);

 private:
  using Timer = std::pair<Time, ConnectionId>;

  // network.cpp: the event loop and the counts.
  void play_frames();
  void prefetch() const;
  void handle(const Frame& frame);
  FluidCounters& counters_at(ArcId arc);
  void note_congestion(ArcId arc);
  void count_bytes();

  // forwarding.cpp: ports, lanes and pauses.
  FrameQueues::Queue& queue_of(ArcId arc, Lane lane);
  void forward(const Frame& frame);
  template <typename Draw>
  Hop dodge(Step step, Hop hop, const Draw& draw);
  void offer(const Frame& frame, Hop hop);
  void enqueue(const Frame& frame, Hop hop, Lane lane);
  void forward_control(const Frame& frame);
  void wake(ArcId arc, Time time);
  void serve(ArcId arc);
  Lane oldest_lane(ArcId arc, std::uint32_t lanes);
  void dequeue(ArcId arc, Lane lane);
  void transmit(const Frame& frame, Hop hop, Lane lane);
  void toggle_sender(ArcId arc, Lane lane);
  void take_toggle(ArcId arc, Lane lane);

  // impairments.cpp: faults, and physical ports that links share.
  Frame* transmit_specially(ArcId arc, const Frame& frame, Time arrival);
  bool survives(ArcId arc, const Frame& frame);
  Time storm_end(ArcId arc);
  void count_storms(Time span);
  void lose(const Frame& frame, ArcId arc, StallCause cause);

  // senders.cpp
  ConnectionId take_connection(Ways::WayId way);
  void lay_strands(ConnectionId id, std::uint64_t from);
  void seek(Strand& strand, const Connection& connection, std::uint64_t from) const;
  /// Whether it has nothing that it may send.
  bool is_waiting(ConnectionId id) const;
  void rouse(ConnectionId id);
  void join_ring(std::uint32_t strand);
  void send_own(ArcId arc);
  bool is_held_back(std::uint32_t strand, Time start);
  bool send_next(Strand& strand, Connection& connection);
  void retire(ConnectionId id);

  // recovery.cpp: receivers, ACKs and timeouts.
  Repair& repair_of(Connection& connection);
  bool tells_late_from_lost(const Connection& connection) const;
  void receive_data(const Frame& frame);
  void receive_out_of_order(ConnectionId id, std::uint64_t number);
  void ask_for_lost(ConnectionId id, std::uint64_t arrived_number);
  void answer(ConnectionId id, Kind kind, std::uint64_t number, bool is_cnp);
  void receive_answer(const Frame& frame);
  void resend(ConnectionId id, std::uint64_t number);
  void go_back(ConnectionId id, std::uint64_t number);
  void set_timer(ConnectionId id);
  void fire_timers();
  void time_out(ConnectionId id);
  void tell(News::What what, const Connection& connection, Time lost_time);

  // probes.cpp
  void move_probe(Frame frame);
  void end_probe();

  // deadlock.cpp
  void watch_for_deadlock();
  void check_for_deadlock();

  FabricState* state_;
  Ways* ways_;
  const Transport* transport_;
  Time switch_latency_;
  std::uint32_t full_wire_bytes_;
  std::uint32_t control_wire_bytes_;
  std::uint64_t window_count_;
  std::uint32_t ack_frame_count_;
  /// A port may choose its next frame this long before it is free, so that waiting for a few ACKs
  /// to leave costs no event.
  Time lead_ = no_time;
  /// Queues above this are marked or noted as congested.
  std::uint64_t notable_bytes_;
  /// A frame passes over a port whose queue is deeper than another way's by more than this.
  std::uint64_t dodged_bytes_ = UINT64_MAX;

  Time now_ = 0;
  Time stop_at_ = 0;
  Calendar calendar_;
  Random random_;

  FlatArray<Port> ports_;
  std::vector<PortLog> logs_;
  /// From lane 1 on: by lane, then by arc.
  FlatArray<FrameQueues::Queue> upper_lanes_;
  FrameQueues queues_;
  Buffers buffers_;
  /// By resource, for the physical ports that links share.
  std::vector<Time> shared_free_at_;
  std::set<ArcId> storms_;
  Time storm_cycle_ = 0;
  Time deadlock_check_at_ = no_time;
  Path deadlock_;

  FlatArray<Connection> connections_;
  FlatArray<Strand> strands_;
  std::vector<Repair> repairs_;
  std::vector<ConnectionId> active_;
  std::size_t finite_count_ = 0;
  /// By way.
  std::vector<ConnectionId> first_idle_;
  /// By node: the slot at which its next message begins.
  std::vector<std::uint32_t> source_turns_;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
  std::vector<News> news_;

  std::vector<ProbePacket> packets_;
  std::size_t underway_count_ = 0;
  /// Tells the frames of these packets from those of packets that were given up.
  std::uint32_t probe_generation_ = 0;

  std::uint64_t hop_count_ = 0;
  std::uint64_t turnover_ = 0;
  std::uint64_t exposed_count_ = 0;
  std::uint64_t chance_count_ = 0;
  bool has_dodged_ = false;
  /// Since the last tally. The counters are by the arc that arrives at their port.
  FrameTotals totals_;
  std::vector<std::uint32_t> counter_places_;
  std::vector<std::pair<ArcId, FluidCounters>> counters_;
  FluidCounters unread_counters_;
  std::vector<ArcId> congested_;
  std::uint64_t tallied_hop_count_ = 0;
  Time tallied_at_ = 0;
};

/// Draws further slots until one has no deep queue. A way that has lost capacity further on takes
/// no more than its weight: its port here would look idle, and the queue would only move there.
template <typename Draw>
Hop Network::dodge(Step step, Hop hop, const Draw& draw) {
  const Step fullest = ways_->fullest(step);
  std::uint64_t least_bytes = ports_[hop.arc].queued_bytes;
  for (const Hop& slot : ways_->slots(fullest))
    least_bytes = std::min(least_bytes, ports_[slot.arc].queued_bytes);
  while (ports_[hop.arc].queued_bytes - least_bytes > dodged_bytes_) {
    hop = draw(fullest);
    has_dodged_ = true;
    ++chance_count_;
  }
  return hop;
}

/// The copy is made first and changed in place: a processor is slow to read back a struct that has
/// just been written in parts.
[[gnu::always_inline]] inline void Network::transmit(const Frame& frame, Hop hop, Lane lane) {
  Port& port = ports_[hop.arc];
  port.free_at = std::max(now_, port.free_at) + port.time_for(frame.wire_bytes);
  port.sent_bytes += frame.wire_bytes;
  ++hop_count_;
  const Time arrival = port.free_at + port.delay + (switch_latency_ & -Time{hop.next != arrived});
  Frame* const sent =
      port.is_special ? transmit_specially(hop.arc, frame, arrival) : &calendar_.add(arrival);
  if (sent == nullptr) return;
  *sent = frame;
  sent->step = hop.next;
  sent->arc = hop.arc;
  sent->lane = lane;
}

}  // namespace fabricscope::frames
