#include "sim/flow/sharing/max_min.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "model/basics/error.h"

namespace fabricscope::sharing {
namespace {

/// Loads within this fraction of a capacity count as equal to it.
constexpr double rounding = 1e-10;
/// How many streams ahead their shares are fetched from memory.
constexpr std::size_t fetch_distance = 12;

}  // namespace

ResourceId MaxMin::add_resource(double capacity) {
  resources_.push_back({.capacity = capacity});
  members_.emplace_back();
  return static_cast<ResourceId>(resources_.size() - 1);
}

void MaxMin::set_capacity(ResourceId id, double capacity) {
  resources_[id].capacity = capacity;
  unsettle(id);
}

StreamId MaxMin::add(std::span<const Share> shares) {
  if (shares_.size() > 2 * live_share_count_ + streams_.size()) pack_shares();
  FABRICSCOPE_CHECK(!shares.empty() && shares_.size() + shares.size() <= UINT32_MAX);
  if (free_ids_.empty()) {
    free_ids_.push_back(static_cast<StreamId>(streams_.size()));
    streams_.emplace_back();
  }
  const StreamId id = free_ids_.back();
  free_ids_.pop_back();
  Stream& stream = streams_[id];
  stream.first_share = static_cast<std::uint32_t>(shares_.size());
  stream.share_count = static_cast<std::uint32_t>(shares.size());
  stream.list_count = stream.share_count & 0x3fffffff;
  stream.is_live = true;
  shares_.insert(shares_.end(), shares.begin(), shares.end());
  live_share_count_ += shares.size();

  // Where no resource has a level yet, the tightest one gives the stream its first rate.
  const Demand demand = demand_beyond(stream, no_resource, 0);
  stream.rate = demand.rate == unlimited ? 0 : demand.rate;
  stream.bottleneck = demand.limit;
  double tightest = unlimited;
  for (const auto [resource_id, weight] : shares) {
    Resource& resource = resources_[resource_id];
    members_[resource_id].push_back({id, weight});
    ++resource.live_count;
    resource.weight += weight;
    resource.load += weight * stream.rate;
    check(resource_id);
    if (demand.rate == unlimited && resource.capacity < tightest * resource.weight) {
      tightest = resource.capacity / resource.weight;
      stream.bottleneck = resource_id;
    }
  }
  unsettle(stream.bottleneck);
  note_change(id);
  return id;
}

double MaxMin::remove(StreamId id) {
  double idle = 0;
  Stream& stream = streams_[id];
  stream.is_live = false;
  live_share_count_ -= stream.share_count;
  for (const auto [resource_id, weight] : shares_of(stream)) {
    Resource& resource = resources_[resource_id];
    resource.weight -= weight;
    resource.load -= weight * stream.rate;
    if (--resource.live_count == 0)
      resource = {.capacity = resource.capacity, .is_unsettled = resource.is_unsettled};
    check(resource_id);
    if (members_[resource_id].size() > 2 * std::size_t{resource.live_count})
      drop_removed_members(resource_id);
    if (resource.level != unlimited) idle = std::max(idle, 1 - resource.load / resource.capacity);
  }
  return idle;
}

std::span<const StreamId> MaxMin::settle() {
  // Levelling a member costs about twice as much as filling it.
  const std::size_t budget = (live_share_count_ + resources_.size() / 4) / 2;
  std::size_t work = 0;
  while (!unsettled_.empty()) {
    sweep_.swap(unsettled_);
    unsettled_.clear();
    for (const ResourceId id : sweep_) work += resources_[id].live_count + 1;
    if (work > budget) {
      fill_all();
      break;
    }
    for (const ResourceId id : sweep_) level(id);
  }
  reported_.swap(changed_);
  changed_.clear();
  for (const StreamId id : reported_) streams_[id].is_changed = false;
  return reported_;
}

MaxMin::Demand MaxMin::demand_beyond(const Stream& stream, ResourceId ignored, float weight) const {
  Demand demand{unlimited, weight, no_resource};
  for (const Share& share : shares_of(stream)) {
    const double other = resources_[share.resource].level;
    if (other < demand.rate && share.resource != ignored) demand = {other, weight, share.resource};
  }
  return demand;
}

void MaxMin::unsettle(ResourceId id) {
  if (resources_[id].is_unsettled) return;
  resources_[id].is_unsettled = true;
  unsettled_.push_back(id);
}

inline void MaxMin::check(ResourceId id) {
  const Resource& resource = resources_[id];
  if (resource.load > resource.capacity * (1 + rounding) || resource.load < resource.low_load)
    unsettle(id);
}

inline void MaxMin::note_change(StreamId id) {
  if (streams_[id].is_changed) return;
  streams_[id].is_changed = true;
  changed_.push_back(id);
}

inline void MaxMin::set_rate(StreamId id, double rate) {
  Stream& stream = streams_[id];
  const double gain = rate - stream.rate;
  stream.rate = rate;
  note_change(id);
  for (const auto [resource_id, weight] : shares_of(stream)) {
    resources_[resource_id].load += weight * gain;
    check(resource_id);
  }
}

void MaxMin::drop_removed_members(ResourceId id) {
  std::erase_if(members_[id], [&](const Member& member) {
    Stream& stream = streams_[member.stream];
    if (stream.is_live) return false;
    if (--stream.list_count == 0) free_ids_.push_back(member.stream);
    return true;
  });
}

void MaxMin::pack_shares() {
  std::vector<Share> packed;
  packed.reserve(live_share_count_);
  for (Stream& stream : streams_) {
    if (!stream.is_live) continue;
    const auto own = shares_of(stream);
    stream.first_share = static_cast<std::uint32_t>(packed.size());
    packed.insert(packed.end(), own.begin(), own.end());
  }
  shares_.swap(packed);
}

/// Solves sum(weight * min(demand, level)) = capacity. Each pass hands what the modest demands
/// leave to the others, so the level only rises.
double MaxMin::level_for_demands(double capacity) const {
  for (double level = 0;;) {
    double modest_load = 0;
    double greedy_weight = 0;
    for (const Demand& demand : demands_) {
      const bool is_modest = demand.rate < level;
      modest_load += is_modest ? demand.weight * demand.rate : 0;
      greedy_weight += is_modest ? 0 : demand.weight;
    }
    if (greedy_weight == 0) return unlimited;
    const double higher = (capacity - modest_load) / greedy_weight;
    if (higher <= level) return level;
    level = higher;
  }
}

void MaxMin::set_level(Resource& resource, double level, double own_weight) const {
  resource.level = level;
  resource.low_load = level == unlimited
                          ? -unlimited
                          : resource.capacity * (1 - rounding) - slack_ * level * own_weight;
}

void MaxMin::level(ResourceId id) {
  Resource& resource = resources_[id];
  const std::vector<Member>& members = members_[id];
  if (members.size() > resource.live_count) drop_removed_members(id);
  demands_.clear();
  for (const auto [stream_id, weight] : members) {
    const Stream& stream = streams_[stream_id];
    demands_.push_back(stream.bottleneck == id ? demand_beyond(stream, id, weight)
                                               : Demand{stream.rate, weight, stream.bottleneck});
  }
  const double level = level_for_demands(resource.capacity);
  double load = 0;
  double own_weight = 0;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Demand& demand = demands_[i];
    Stream& stream = streams_[members[i].stream];
    const bool is_own = level < demand.rate;
    const double rate = is_own ? level : demand.rate;
    stream.bottleneck = is_own ? id : demand.limit;
    if (rate != stream.rate) set_rate(members[i].stream, rate);
    load += demand.weight * rate;
    own_weight += is_own ? demand.weight : 0;
  }
  resource.load = load;
  resource.is_unsettled = false;
  set_level(resource, level, own_weight);
}

/// Progressive filling: all rates rise together, and each resource that fills freezes its streams.
void MaxMin::fill_all() {
  using Entry = std::pair<double, ResourceId>;
  std::vector<Entry> entries;
  rooms_.resize(resources_.size());
  for (ResourceId id = 0; id < resources_.size(); ++id) {
    Resource& resource = resources_[id];
    resource.is_unsettled = false;
    set_level(resource, unlimited, 0);
    rooms_[id] = {resource.capacity, resource.weight};
    if (resource.live_count > 0) entries.emplace_back(resource.capacity / resource.weight, id);
  }
  for (Stream& stream : streams_) stream.bottleneck = stream.is_live ? no_resource : 0;

  std::priority_queue queue(std::greater<>(), std::move(entries));
  while (!queue.empty()) {
    const auto [floor, id] = queue.top();
    queue.pop();
    const Room& room = rooms_[id];
    if (room.weight < least_weight / 2) continue;
    const double level = room.capacity / room.weight;
    if (level > floor * (1 + rounding / 10))
      queue.emplace(level, id);
    else
      freeze(id, floor);
  }
  for (ResourceId id = 0; id < resources_.size(); ++id)
    resources_[id].load = resources_[id].capacity - rooms_[id].capacity;
}

/// Two passes, so that streams and then their shares are fetched from memory many at a time.
void MaxMin::freeze(ResourceId id, double level) {
  const std::vector<Member>& members = members_[id];
  unfrozen_.resize(std::max(unfrozen_.size(), members.size()));
  std::size_t count = 0;
  for (const Member& member : members) {
    const Stream& stream = streams_[member.stream];
    unfrozen_[count] = member;
    count += static_cast<int>(stream.bottleneck == no_resource);
  }
  double own_weight = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (i + fetch_distance < count)
      __builtin_prefetch(&shares_[streams_[unfrozen_[i + fetch_distance].stream].first_share]);
    Stream& stream = streams_[unfrozen_[i].stream];
    stream.bottleneck = id;
    own_weight += unfrozen_[i].weight;
    if (stream.rate != level) note_change(unfrozen_[i].stream);
    stream.rate = level;
    for (const auto [resource_id, weight] : shares_of(stream)) {
      rooms_[resource_id].capacity -= weight * level;
      rooms_[resource_id].weight -= weight;
    }
  }
  if (own_weight > 0) set_level(resources_[id], level, own_weight);
}

}  // namespace fabricscope::sharing
