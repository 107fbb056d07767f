#include <algorithm>
#include <map>

#include "sim/frame/core/network.h"

namespace fabricscope::frames {
namespace {

/// Only a pause that has lasted this long is looked into.
constexpr Time suspect_pause = Duration(std::chrono::milliseconds(1)).count();

using Channel = std::pair<ArcId, Lane>;

/// A paused channel, and where the frames that came by it wait.
struct Suspect {
  std::uint64_t held_bytes = 0;
  std::map<Channel, std::uint64_t> waits_for;
  /// Those with frames in its own queue, or that want to send on it.
  std::set<ConnectionId> victims;
};
using Suspects = std::map<Channel, Suspect>;

/// A pause ends only when a frame that came by its channel leaves. So it is for good where all of
/// those wait for channels that are paused for good.
void keep_hopeless(Suspects& suspects) {
  const auto may_resume = [&](const auto& entry) {
    std::uint64_t stuck_bytes = 0;
    for (const auto& [channel, bytes] : entry.second.waits_for)
      stuck_bytes += suspects.contains(channel) ? bytes : 0;
    return stuck_bytes == 0 || stuck_bytes < entry.second.held_bytes;
  };
  while (std::erase_if(suspects, may_resume) > 0) {
  }
}

Path ring_in(const Suspects& hopeless) {
  std::vector<Channel> walk;
  Channel channel = hopeless.begin()->first;
  while (std::ranges::find(walk, channel) == walk.end()) {
    walk.push_back(channel);
    channel = hopeless.at(channel).waits_for.begin()->first;
  }
  Path ring;
  for (auto place = std::ranges::find(walk, channel); place != walk.end(); ++place)
    ring.push_back(place->first);
  return ring;
}

}  // namespace

void Network::watch_for_deadlock() {
  if (deadlock_check_at_ != no_time) return;
  deadlock_check_at_ = now_ + suspect_pause;
  stop_at_ = std::min(stop_at_, deadlock_check_at_);
}

void Network::check_for_deadlock() {
  deadlock_check_at_ = no_time;
  Suspects suspects;
  for (ArcId arc = 0; arc < ports_.size(); ++arc) {
    if (ports_[arc].paused == 0) continue;
    if (!active_.empty()) watch_for_deadlock();
    if (now_ - logs_[arc].toggled_at < suspect_pause) continue;
    for (Lane lane = 0; lane <= last_lane; ++lane)
      if ((ports_[arc].paused >> lane & 1) != 0)
        suspects[{arc, lane}].held_bytes = buffers_.held_bytes(arc, lane);
  }
  for (auto& entry : suspects) {
    const auto [arc, lane] = entry.first;
    queues_.for_each(queue_of(arc, lane), [&](const Frame& frame) {
      if (frame.kind == Kind::data) entry.second.victims.insert(frame.owner);
      if (const auto source = suspects.find({frame.arc, frame.lane}); source != suspects.end())
        source->second.waits_for[entry.first] += frame.wire_bytes;
    });
    const std::uint32_t last = lane == 0 ? ports_[arc].last_strand : none;
    for (std::uint32_t id = last; id != none;) {
      id = strands_[id].next_in_ring;
      if (strands_[id].connection != none) entry.second.victims.insert(strands_[id].connection);
      if (id == last) break;
    }
  }
  keep_hopeless(suspects);
  if (suspects.empty()) return;
  deadlock_ = ring_in(suspects);
  for (const auto& [channel, suspect] : suspects) {
    for (const ConnectionId id : suspect.victims) {
      Connection& connection = connections_[id];
      if (!connection.is_active) continue;
      connection.loss_cause = StallCause::deadlock;
      connection.lost_on = deadlock_.front();
      if (!connection.is_endless()) tell(News::What::failed, connection, 0);
      retire(id);
    }
  }
}

}  // namespace fabricscope::frames
