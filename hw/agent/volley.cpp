#include "hw/agent/volley.h"

#include <algorithm>

#include "hw/agent/station.h"
#include "model/basics/random.h"

namespace fabricscope::hw {

Volley::Volley(const rpc::Fire& order, std::vector<ReadyTrain> trains)
    : token_(order.token()),
      timeout_(order.timeout_ns()),
      payload_(order.payload_bytes()),
      contrast_payload_(order.contrast_payload_bytes()),
      runs_(make_runs(std::move(trains), payload_.size())),
      schedule_(
          {order.packets_per_second(), std::chrono::nanoseconds(order.spread_ns()), order.seed()},
          scheduled_trains(), AgentClock::now()),
      last_sent_(AgentClock::now()) {
  for (Run& run : runs_) {
    run.size_phase = Random(mix(order.seed(), run.train.id())).below(2);
    if (run.peer_handle) runs_by_id_[run.train.id()] = &run;
  }
}

std::vector<Volley::Run> Volley::make_runs(std::vector<ReadyTrain> trains,
                                           std::size_t payload_bytes) {
  std::vector<Run> runs;
  runs.reserve(trains.size());
  for (ReadyTrain& train : trains) {
    Run& run = runs.emplace_back(Run{std::move(train)});
    if (run.nic && payload_bytes > run.nic->info().max_payload_bytes) run.peer_handle = nullptr;
    if (!run.peer_handle) continue;
    run.packets.reserve(run.train.packet_count());
    if (run.nic->info().clock.exists()) run.stamps.resize(run.train.packet_count());
  }
  return runs;
}

std::vector<ScheduledTrain> Volley::scheduled_trains() const {
  std::vector<ScheduledTrain> trains;
  trains.reserve(runs_.size());
  for (const Run& run : runs_)
    trains.push_back(
        {run.train.id(), run.train.nic(), run.peer_handle ? run.train.packet_count() : 0});
  return trains;
}

std::uint64_t Volley::send_due(AgentClock::time_point now,
                               const std::function<void(Transport&)>& listen) {
  if (schedule_.is_done()) return 0;
  std::uint64_t sent_count = 0;
  for (const std::uint32_t index : schedule_.take_burst(now)) {
    Run& run = runs_[index];
    sent_count += send_next(run) ? 1 : 0;
    if (run.nic->info().timestamps != Timestamps::kernel) listen(*run.nic);
  }
  if (schedule_.is_done()) last_sent_ = AgentClock::now();
  return sent_count;
}

bool Volley::has_two_sizes(const Run& run) const {
  return run.train.has_contrast() && !contrast_payload_.empty() &&
         contrast_payload_.size() <= run.nic->info().max_payload_bytes;
}

/// Trains leave side by side, and each starts with either size. Were they in step, one quick moment
/// of the host would favour the same size in them all.
bool Volley::is_contrast(const Run& run, std::size_t sequence) const {
  return has_two_sizes(run) && (sequence + run.size_phase) % 2 == 1;
}

bool Volley::send_next(Run& run) {
  const auto sequence = static_cast<std::uint32_t>(run.packets.size());
  std::vector<std::uint8_t>& payload = is_contrast(run, sequence) ? contrast_payload_ : payload_;
  encode_datagram({DatagramKind::request, token_, run.train.id(), sequence}, payload);
  const auto sent = PacketClock::now();
  if (!run.nic->send(run.peer_handle, run.train.peer_queue(), payload,
                     {token_, run.train.id(), sequence}))
    return false;
  run.packets.push_back({sent});
  ++unanswered_count_;
  return true;
}

AgentClock::time_point Volley::next_event() const {
  return schedule_.is_done() ? last_sent_ + timeout_ : schedule_.next_burst();
}

bool Volley::is_finished(AgentClock::time_point now) const {
  return schedule_.is_done() && (unanswered_count_ == 0 || now >= next_event());
}

bool Volley::take_reply(const Transport& nic, const Datagram& reply, const Arrival& arrival) {
  const auto found = runs_by_id_.find(reply.train);
  if (found == runs_by_id_.end()) return false;
  Run& run = *found->second;
  if (run.nic.get() != &nic || run.peer != arrival.from || reply.sequence >= run.packets.size())
    return false;
  Packet& packet = run.packets[reply.sequence];
  if (std::exchange(packet.is_answered, true)) return false;
  --unanswered_count_;
  const auto rtt = arrival.time - packet.sent - std::chrono::nanoseconds(reply.turnaround_ns);
  if (rtt > timeout_) ++run.late_count;
  packet.rtt = std::max<std::chrono::nanoseconds>(rtt, std::chrono::nanoseconds(1));
  if (run.stamps.empty()) return true;
  run.stamps[reply.sequence].received = arrival.nic_ticks;
  if (reply.earlier_sequence < run.stamps.size())
    run.stamps[reply.earlier_sequence].turnaround.emplace(reply.earlier_turnaround_ns);
  return true;
}

void Volley::departed(const SendTag& tag, std::uint64_t nic_ticks) {
  const auto found = runs_by_id_.find(tag.train);
  if (found != runs_by_id_.end() && tag.sequence < found->second->stamps.size())
    found->second->stamps[tag.sequence].sent = nic_ticks;
}

/// From NIC clocks alone where both ends gave some of each size, and otherwise from host clocks
/// alone.
std::array<std::vector<double>, 2> Volley::round_trips(const Run& run) const {
  std::array<std::vector<double>, 2> times;
  const auto add = [&](std::size_t sequence, std::chrono::nanoseconds time) {
    times[is_contrast(run, sequence) ? 1 : 0].push_back(static_cast<double>(time.count()));
  };
  for (std::size_t sequence = 0; sequence < run.stamps.size(); ++sequence) {
    const NicStamps& stamps = run.stamps[sequence];
    if (!stamps.sent || !stamps.received || !stamps.turnaround) continue;
    const auto elapsed = run.nic->info().clock.between(*stamps.sent, *stamps.received);
    if (elapsed > *stamps.turnaround) add(sequence, elapsed - *stamps.turnaround);
  }
  if (!times[0].empty() && (!times[1].empty() || !has_two_sizes(run))) return times;
  times = {};
  for (std::size_t sequence = 0; sequence < run.packets.size(); ++sequence)
    if (const auto& rtt = run.packets[sequence].rtt) add(sequence, *rtt);
  return times;
}

void Volley::report(rpc::Response& response) const {
  TallyWriter writer(response);
  for (const Run& run : runs_) {
    rpc::Tally& tally = writer.add(run);
    tally.set_request_count(static_cast<std::uint32_t>(run.packets.size()));
    tally.set_reply_count(
        static_cast<std::uint32_t>(std::count_if(run.packets.begin(), run.packets.end(),
                                                 [](const Packet& one) { return one.rtt; })) -
        run.late_count);
    tally.set_late_count(run.late_count);
    tally.set_last_answered(!run.packets.empty() && run.packets.back().is_answered);
    disturbance.write_to(tally);
    auto [times_ns, contrast_times_ns] = round_trips(run);
    write_times(times_ns, contrast_times_ns, tally);
  }
}

}  // namespace fabricscope::hw
