#include "hw/agent/send_schedule.h"

#include <algorithm>
#include <utility>

namespace fabricscope::hw {

SendSchedule::SendSchedule(const SendPace& pace, std::vector<ScheduledTrain> trains,
                           Clock::time_point start)
    : pace_(pace),
      trains_(std::move(trains)),
      tick_(std::max<std::chrono::duration<double>>(
          mean_tick, std::chrono::duration<double>(1.0 / pace.packets_per_second))),
      tick_lengths_(mix(~pace.seed, trains_.empty() ? 0 : trains_.front().id)),
      start_(start),
      last_burst_(start - std::chrono::ceil<Clock::duration>(tick_)) {
  for (std::uint32_t train = 0; train < trains_.size(); ++train)
    if (trains_[train].packet_count > 0) enqueue(lanes_[trains_[train].nic], train, 0);
  plan_burst(start);
}

void SendSchedule::enqueue(Lane& lane, std::uint32_t train, std::uint32_t sequence) const {
  const double place = Random(mix(mix(pace_.seed, trains_[train].id), sequence)).uniform();
  const auto due = pace_.spread * ((sequence + place) / trains_[train].packet_count);
  lane.waiting.push({std::chrono::floor<Clock::duration>(due), sequence, train});
}

void SendSchedule::plan_burst(Clock::time_point earliest) {
  next_burst_ = Clock::time_point::max();
  for (const auto& [nic, lane] : lanes_)
    next_burst_ = std::min(next_burst_, start_ + lane.waiting.top().due);
  next_burst_ = std::max(next_burst_, earliest);
}

std::vector<std::uint32_t> SendSchedule::take_burst(Clock::time_point now) {
  if (now < next_burst_) return {};
  // Time lost to a stall is not made up for, which would overrun the responders.
  if (now - next_burst_ > longest_lag) start_ += now - next_burst_;
  const std::chrono::duration<double> elapsed = now - std::exchange(last_burst_, now);
  const double most_credit = 2 * tick_.count() * pace_.packets_per_second;
  std::vector<std::uint32_t> burst;
  for (auto& [nic, lane] : lanes_) {
    lane.credit = std::min(lane.credit + elapsed.count() * pace_.packets_per_second, most_credit);
    while (lane.credit >= 0.999 && !lane.waiting.empty()) {
      const NextPacket packet = lane.waiting.top();
      if (start_ + packet.due > now) break;
      lane.waiting.pop();
      lane.credit -= 1;
      burst.push_back(packet.train);
      if (packet.sequence + 1 < trains_[packet.train].packet_count)
        enqueue(lane, packet.train, packet.sequence + 1);
    }
  }
  std::erase_if(lanes_, [](const auto& lane) { return lane.second.waiting.empty(); });
  plan_burst(now + std::chrono::ceil<Clock::duration>(tick_ * tick_lengths_.uniform(0.5, 1.5)));
  return burst;
}

}  // namespace fabricscope::hw
