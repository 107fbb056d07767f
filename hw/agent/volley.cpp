#include "hw/agent/volley.h"

#include <algorithm>

#include "model/basics/quantile.h"

namespace fabricscope::hw {
namespace {

/// Waking up costs far more than sending, so packets leave in small bursts.
constexpr AgentClock::duration shortest_burst_interval = std::chrono::milliseconds(4);

/// Of sorted times.
std::uint64_t percentile_ns(const std::vector<std::chrono::nanoseconds>& times, double fraction) {
  return times[nearest_rank(times.size(), fraction) - 1].count();
}

}  // namespace

Volley::Volley(const rpc::Fire& order, std::vector<ReadyTrain> trains)
    : token_(order.token()),
      timeout_(order.timeout_ns()),
      packets_per_second_(order.packets_per_second()),
      burst_interval_(
          std::max(shortest_burst_interval,
                   AgentClock::duration(std::chrono::seconds(1)) / order.packets_per_second())),
      payload_(order.payload_bytes()),
      last_burst_(AgentClock::now() - burst_interval_) {
  runs_.reserve(trains.size());
  for (ReadyTrain& train : trains) {
    Run& run = runs_.emplace_back(Run{std::move(train)});
    if (payload_.size() > run.nic->info().max_payload_bytes) run.peer_handle = nullptr;
    if (!run.peer_handle || run.train.packet_count() == 0) continue;
    run.packets.reserve(run.train.packet_count());
    if (run.nic->info().clock.exists()) run.stamps.resize(run.train.packet_count());
    runs_by_id_[run.train.id()] = &run;
    lanes_[run.train.nic()].waiting.push_back(&run);
  }
}

std::uint64_t Volley::send_due(AgentClock::time_point now,
                               const std::function<void(Transport&)>& listen) {
  if (lanes_.empty() || now < next_event()) return 0;
  // Time lost to a stall is not made up for, which would overrun the responders.
  const std::chrono::duration<double> elapsed = std::min(now - last_burst_, 2 * burst_interval_);
  last_burst_ = now;
  std::uint64_t sent_count = 0;
  for (auto& [nic, lane] : lanes_) {
    lane.credit += elapsed.count() * packets_per_second_;
    while (lane.credit >= 0.999 && !lane.waiting.empty()) {
      lane.credit -= 1;
      Run& run = *lane.waiting.front();
      lane.waiting.pop_front();
      sent_count += send_next(run) ? 1 : 0;
      if (run.attempt_count < run.train.packet_count()) lane.waiting.push_back(&run);
      if (run.nic->info().timestamps != Timestamps::kernel) listen(*run.nic);
    }
  }
  std::erase_if(lanes_, [](const auto& lane) { return lane.second.waiting.empty(); });
  if (lanes_.empty()) last_burst_ = AgentClock::now();
  return sent_count;
}

bool Volley::send_next(Run& run) {
  ++run.attempt_count;
  const auto sequence = static_cast<std::uint32_t>(run.packets.size());
  encode_datagram({DatagramKind::request, token_, run.train.id(), sequence}, payload_);
  const auto sent = PacketClock::now();
  if (!run.nic->send(run.peer_handle, run.train.peer_queue(), payload_,
                     {token_, run.train.id(), sequence}))
    return false;
  run.packets.push_back({sent});
  ++unanswered_count_;
  return true;
}

AgentClock::time_point Volley::next_event() const {
  return last_burst_ + (lanes_.empty() ? timeout_ : burst_interval_);
}

bool Volley::is_finished(AgentClock::time_point now) const {
  return lanes_.empty() && (unanswered_count_ == 0 || now >= next_event());
}

bool Volley::take_reply(const Transport& nic, const Datagram& reply, const Arrival& arrival) {
  const auto found = runs_by_id_.find(reply.train);
  if (found == runs_by_id_.end()) return false;
  Run& run = *found->second;
  if (run.nic != &nic || run.peer != arrival.from || reply.sequence >= run.packets.size())
    return false;
  Packet& packet = run.packets[reply.sequence];
  if (packet.rtt) return false;
  const auto rtt = arrival.time - packet.sent - std::chrono::nanoseconds(reply.turnaround_ns);
  if (rtt > timeout_) return true;
  packet.rtt = std::max<std::chrono::nanoseconds>(rtt, std::chrono::nanoseconds(1));
  --unanswered_count_;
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

/// From NIC clocks alone where both ends gave any, and otherwise from host clocks alone.
std::vector<std::chrono::nanoseconds> Volley::round_trips(const Run& run) {
  std::vector<std::chrono::nanoseconds> times;
  for (const NicStamps& stamps : run.stamps) {
    if (!stamps.sent || !stamps.received || !stamps.turnaround) continue;
    const auto elapsed = run.nic->info().clock.between(*stamps.sent, *stamps.received);
    if (elapsed > *stamps.turnaround) times.push_back(elapsed - *stamps.turnaround);
  }
  if (times.empty())
    for (const Packet& packet : run.packets)
      if (packet.rtt) times.push_back(*packet.rtt);
  std::sort(times.begin(), times.end());
  return times;
}

void Volley::report(rpc::Response& response) const {
  for (const Run& run : runs_) {
    rpc::Tally& tally = *response.add_tallies();
    tally.set_unsupported(!run.peer_handle);
    tally.set_request_count(static_cast<std::uint32_t>(run.packets.size()));
    tally.set_reply_count(static_cast<std::uint32_t>(std::count_if(
        run.packets.begin(), run.packets.end(), [](const Packet& one) { return one.rtt; })));
    disturbance.write_to(tally);
    const auto times = round_trips(run);
    if (times.empty()) continue;
    tally.set_rtt_p50_ns(percentile_ns(times, 0.5));
    tally.set_rtt_p99_ns(percentile_ns(times, 0.99));
  }
}

}  // namespace fabricscope::hw
