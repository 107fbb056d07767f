#include "sim/flow/flow_launcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/basics/error.h"
#include "sim/flow/convoys.h"

namespace fabricscope::sharing {
namespace {

/// About 2 GB in the fast model.
constexpr double most_shares = 1e8;
/// Convoys would save little on routes of at most this many links.
constexpr double short_route = 8;
/// Convoys that blur the times of their flows are made only at this many times the threshold.
constexpr double coarse_threshold_factor = 8;
/// On routes of over this many links they pay at as many times less.
constexpr double long_route = 64;
/// Flows one by one take 300 bytes each even on short routes, and more than these go in convoys.
constexpr double most_lone_flows = 3e6;
/// Sorting flows into convoys routes each twice more. Beyond this many segments, of which a hashed
/// one counts several times as its load says little, they all make one convoy.
constexpr double most_sorted_segments = 2e7;
constexpr double hashed_segment_weight = 4;
constexpr std::size_t sample_size = 64;

}  // namespace

FlowLauncher::FlowLauncher(const FabricState& state, Sharing& sharing, FlowTable& table)
    : finder(state.routed(), state.resources(), state.options().seed),
      state_(state),
      sharing_(sharing),
      table_(table),
      timing_(state.topology().physics(), finder) {
  const FabricResources& resources = state.resources();
  for (ResourceId id = 0; id < resources.count(); ++id)
    sharing_.add_resource(resources.capacity(id));
  for (ArcId arc = 0; arc < state.topology().arc_count(); ++arc)
    arc_capacities.push_back(resources.capacity(arc));
}

/// Flows of one owner go together, sorted by destination.
void FlowLauncher::launch(std::vector<FlowTable::Index> indices) {
  const auto owner_of = [&](FlowTable::Index index) {
    const LiveFlow& live = table_[index];
    return std::pair(live.watcher, live.watcher == nullptr ? live.flow.tag : 0);
  };
  launched.clear();
  while (!indices.empty()) {
    const auto owner = owner_of(indices.front());
    std::vector<std::pair<NodeId, FlowTable::Index>> own;
    std::erase_if(indices, [&](FlowTable::Index index) {
      if (owner_of(index) != owner) return false;
      own.emplace_back(table_[index].flow.dst, index);
      return true;
    });
    const auto by_dst = [](const auto& a, const auto& b) { return a.first < b.first; };
    if (!std::ranges::is_sorted(own, by_dst)) std::ranges::stable_sort(own, by_dst);
    std::vector<FlowTable::Index> sorted;
    sorted.reserve(own.size());
    for (const auto& [dst, index] : own) sorted.push_back(index);
    launch_together(sorted);
  }
}

void FlowLauncher::launch_together(std::span<const FlowTable::Index> indices) {
  const auto count = static_cast<double>(indices.size());
  const NetworkOptions& options = state_.options().network;
  const auto threshold = static_cast<double>(options.convoy_threshold);
  if (indices.size() >= 16 * sample_size && count * state_.resources().count() > threshold &&
      fixed_path(indices.front()) == nullptr) {
    const double mean = mean_share_count(indices);
    const LiveFlow& first = table_[indices.front()];
    const bool is_limited =
        first.watcher == nullptr && !endless_groups[first.flow.tag].limits.empty();
    const bool must = count > most_lone_flows ||
                      (mean > short_route && count * mean > coarse_threshold_factor * threshold);
    const bool pays = mean > short_route &&
                      count * mean * (mean > long_route ? coarse_threshold_factor : 1) > threshold;
    if ((must || pays) && !options.is_exact() && !is_limited)
      return launch_in_convoys(indices, must);
    if (count * mean > most_shares)
      throw InputError(fmt::format(
          "{} flows over about {:.0f} links each are too many to share one by one; use fewer "
          "ranks, or the fast model at a tolerance above 0",
          indices.size(), mean));
  }
  for (const FlowTable::Index index : indices) launch_alone(index);
}

double FlowLauncher::mean_share_count(std::span<const FlowTable::Index> indices) {
  std::size_t sum = 0;
  for (std::size_t i = 0; i < sample_size; ++i) {
    const Flow& flow = table_[indices[mix(i) % indices.size()]].flow;
    if (!finder.find(flow.src, flow.dst, flow.sport, route_)) continue;
    finder.shares_of(route_, shares_);
    sum += shares_.size();
  }
  return static_cast<double>(sum) / sample_size;
}

void FlowLauncher::launch_in_convoys(std::span<const FlowTable::Index> indices, bool may_coarsen) {
  std::vector<Cargo> cargo;
  cargo.reserve(indices.size());
  bool are_all_routed = true;
  double segment_count = 0;
  finder.set_wholesale(static_cast<double>(indices.size()) > most_lone_flows);
  for (const FlowTable::Index index : indices) {
    LiveFlow& live = table_[index];
    if (route_and_time(live))
      finder.spread(route_, live.bytes);
    else
      are_all_routed = false;
    segment_count +=
        static_cast<double>(route_.segments.size()) * (finder.sprays() ? 1 : hashed_segment_weight);
    cargo.push_back({live.flow.src, live.flow.dst, live.flow.sport, live.bytes});
  }
  ResourceTally load;
  finder.collect(load);
  finder.set_wholesale(false);
  // The flows over an arc that picks among them go one by one.
  std::vector<double> capacities = arc_capacities;
  for (const ArcId arc : state_.faults().impaired_arcs())
    if (state_.faults().picks_flows(arc)) capacities[arc] = 0;
  std::vector<bool> is_in_convoy(indices.size());
  std::vector<Convoy> convoys;
  if (may_coarsen && are_all_routed && segment_count > most_sorted_segments)
    convoys = form_one_convoy(cargo, load, capacities);
  if (convoys.empty())
    convoys = form_convoys(cargo, load, finder, capacities, state_.options().network.tolerance,
                           may_coarsen);
  for (const Convoy& convoy : convoys) {
    has_convoys = true;
    const StreamId stream = add_stream(convoy.shares, table_[indices.front()], convoy.bytes);
    for (const std::uint32_t member : convoy.members) {
      table_.board(stream, convoy.bytes, indices[member]);
      is_in_convoy[member] = true;
    }
  }
  for (std::size_t i = 0; i < indices.size(); ++i)
    if (!is_in_convoy[i]) launch_alone(indices[i]);
}

void FlowLauncher::launch_alone(FlowTable::Index index) {
  LiveFlow& live = table_[index];
  const EndlessGroup* group = live.watcher == nullptr ? &endless_groups[live.flow.tag] : nullptr;
  if (const Path* path = fixed_path(index))
    finder.shares_of(*path, shares_);
  else if (route_and_time(live))
    finder.shares_of(route_, shares_);
  else
    return stalls.push_back({index});
  if (const auto stall = meet_faults(index)) return stalls.push_back(*stall);
  if (group != nullptr && !group->limits.empty())
    shares_.push_back({group->limits.at(live.flow.src), 1});
  table_.board(add_stream(shares_, live, live.bytes), live.bytes, index);
}

bool FlowLauncher::route_and_time(LiveFlow& live) {
  const Flow& flow = live.flow;
  if (!finder.find(flow.src, flow.dst, flow.sport, route_)) return false;
  if (live.watcher == nullptr) return true;
  const LoneTime lone = timing_.of(route_, flow.size_bytes);
  // A flow that has changed its route may have been faster on an earlier one.
  const double alone_ns = lone.drain_ns + lone.tail_ns;
  live.alone_ns = live.alone_ns > 0 ? std::min(live.alone_ns, alone_ns) : alone_ns;
  live.tail_ns = lone.tail_ns;
  return true;
}

StreamId FlowLauncher::add_stream(std::span<const Share> shares, const LiveFlow& live,
                                  double bytes) {
  return launched.emplace_back(sharing_.add(shares, live.watcher == nullptr ? INFINITY : bytes));
}

const Path* FlowLauncher::fixed_path(FlowTable::Index index) const {
  if (table_[index].watcher != nullptr) return nullptr;
  const auto& paths = endless_groups[table_[index].flow.tag].paths;
  const auto found = paths.find(index);
  return found == paths.end() ? nullptr : &found->second;
}

std::optional<FlowLauncher::Stall> FlowLauncher::meet_faults(FlowTable::Index index) {
  if (!has_impairments) return std::nullopt;
  const Flow& flow = table_[index].flow;
  const FaultState& faults = state_.faults();
  for (auto& [arc, weight] : shares_) {
    if (arc >= arc_capacities.size()) continue;
    if (arc_capacities[arc] == 0) return Stall{index, StallCause::link_down, arc};
    if (!faults.picks_flows(arc)) continue;
    if (faults.swallows(arc, {flow.src, flow.dst, state_.topology().plane(arc), flow.sport}))
      return Stall{index, StallCause::blackhole, arc};
    const double kept = (1 - faults.loss_rate(arc, flow.dst)) / (1 - faults.common_loss_rate(arc));
    if (kept < least_weight) return Stall{index, StallCause::link_down, arc};
    weight = static_cast<float>(weight / kept);
  }
  return std::nullopt;
}

Path FlowLauncher::sample_path(FlowTable::Index index) {
  if (const Path* path = fixed_path(index)) return *path;
  const LiveFlow& live = table_[index];
  const bool is_routed = finder.find(live.flow.src, live.flow.dst, live.flow.sport, route_);
  return is_routed ? finder.sample_path(route_) : Path();
}

}  // namespace fabricscope::sharing
