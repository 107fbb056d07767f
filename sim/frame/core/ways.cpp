#include "sim/frame/core/ways.h"

#include <algorithm>
#include <numeric>

#include "model/basics/error.h"

namespace fabricscope::frames {
namespace {

/// Planes whose slots would need a longer round to come out even are dealt a little unevenly.
constexpr std::size_t longest_dealing_round = 1024;
constexpr std::uint32_t fixed_version = UINT32_MAX;

std::uint64_t tuple_key(NodeId src, NodeId dst, SourcePort sport) {
  return (std::uint64_t{src} * max_node_count + dst) << 16 | sport;
}

}  // namespace

Ways::Ways(const FabricState& state)
    : state_(state), finder_(state.routed(), state.resources(), state.options().seed) {}

void Ways::follow_new_routes() {
  finder_.set_routes(state_.routed().paths);
  sprayed_steps_.clear();
  ++version_;
}

Ways::WayId Ways::id_of(NodeId src, NodeId dst, SourcePort sport) {
  const auto [place, is_new] = ids_.try_emplace(tuple_key(src, dst, sport), entries_.size());
  if (is_new) entries_.push_back({{src, dst, sport}});
  return place->second;
}

const Way& Ways::way(WayId id) {
  Entry& entry = entries_[id];
  if (entry.version < version_) {
    compile(entry.way);
    entry.version = version_;
  }
  return entry.way;
}

Ways::WayId Ways::fixed(const Path& path) {
  const Topology& topology = state_.topology();
  entries_.push_back({{.src = topology.tail(path.at(0)),
                       .dst = topology.head(path.back()),
                       .out = step_of(path),
                       .back = step_of(mirrored(path))},
                      fixed_version});
  return static_cast<WayId>(entries_.size() - 1);
}

Step Ways::probe_step(const FlowKey& key, bool is_sprayed) {
  if (is_sprayed) return step_of(key.src, {key.dst, key.plane});
  auto& [step, version] = probe_steps_[{tuple_key(key.src, key.dst, key.sport), key.plane}];
  if (version < version_) {
    state_.router().route(key, path_);
    step = step_of(path_, version == 0 ? nowhere : step);
    version = version_;
  }
  return step;
}

void Ways::compile(Way& way) {
  if (!finder_.find(way.src, way.dst, way.sport, route_)) {
    way = {way.src, way.dst, way.sport};
    return;
  }
  const std::span<const sharing::Segment> segments = route_.segments;
  const auto first_count =
      static_cast<std::size_t>(std::ranges::count(segments, way.src, &sharing::Segment::src));
  way.is_spread = !route_.ways.is_single_path;
  way.out = step_of(segments.first(first_count), way.out);
  way.onward = step_of(segments.subspan(first_count), way.onward);

  if (segments[0].arc_count == 0 && first_count == segments.size()) {
    way.back = step_of(way.dst, {way.src, segments[0].plane});
    return;
  }
  Path back;
  for (std::size_t i = segments.size(); i-- > 0;) {
    if (i != 0 && i != first_count) continue;
    state_.router().route({segments[i].dst, segments[i].src, segments[i].plane, way.sport}, path_);
    back.insert(back.end(), path_.begin(), path_.end());
    if (!path_.empty()) continue;
    back.clear();
    break;
  }
  way.back = step_of(back, way.back);
}

Step Ways::step_of(std::span<const ArcId> path, Step old) {
  if (path.empty()) return nowhere;
  Step step = old;
  for (const ArcId arc : path)
    step = step < fork_bit && hops_[step].arc == arc ? hops_[step].next : nowhere;
  if (step == arrived) return old;

  const auto first = static_cast<Step>(hops_.size());
  FABRICSCOPE_CHECK(first + path.size() < fork_bit);
  for (const ArcId arc : path) hops_.push_back({arc, static_cast<Step>(hops_.size() + 1)});
  hops_.back().next = arrived;
  return first;
}

Step Ways::step_of(Place place, Aim aim) {
  if (place == aim.dst) return arrived;
  const auto [aim_id, is_new_aim] = aim_ids_.try_emplace({aim.dst, aim.plane}, aims_.size());
  if (is_new_aim) aims_.push_back(aim);
  const auto [entry, is_new] =
      sprayed_steps_.try_emplace(std::uint64_t{aim_id->second} << 32 | place, nowhere);
  if (!is_new) return entry->second;

  state_.routed().paths->next_arcs(place, aim.dst, aim.plane, arcs_);
  if (arcs_.empty()) return nowhere;
  std::vector<Hop> ways_on;
  ways_on.reserve(arcs_.size());
  for (const ArcId arc : arcs_) ways_on.push_back({arc, aim_bit + aim_id->second});
  entry->second = add_fork(ways_on, place);
  if (state_.dodges_queues()) add_fullest(std::move(ways_on), place);
  return entry->second;
}

/// For the fork that was added last, which has these slots.
void Ways::add_fullest(std::vector<Hop> ways_on, Place place) {
  std::map<ArcId, std::size_t> counts;
  std::size_t most_count = 0;
  for (const Hop& hop : ways_on) most_count = std::max(most_count, ++counts[hop.arc]);
  const auto own = static_cast<Step>(forks_.size() - 1);
  const bool is_even =
      std::erase_if(ways_on, [&](const Hop& hop) { return counts[hop.arc] < most_count; }) == 0;
  const Step fullest = is_even ? fork_bit + own : add_fork(ways_on, place);
  fullest_steps_.resize(forks_.size());
  fullest_steps_[own] = fullest;
}

/// Frames are dealt to the planes in turn, and within each to its slots.
Step Ways::step_of(std::span<const sharing::Segment> segments, Step old) {
  std::vector<Step> steps;
  std::size_t round = 1;
  for (const sharing::Segment& segment : segments) {
    steps.push_back(segment.arc_count > 0 ? step_of(route_.arcs_of(segment), old)
                                          : step_of(segment.src, {segment.dst, segment.plane}));
    const std::size_t count = slots(steps.back()).size();
    round = std::max(std::min(std::lcm(round, count), longest_dealing_round), count);
  }
  if (steps.size() < 2) return steps.empty() ? nowhere : steps[0];
  std::vector<Hop> dealt;
  for (std::size_t turn = 0; turn < round; ++turn)
    for (const Step step : steps) dealt.push_back(slots(step)[turn % slots(step).size()]);
  return add_fork(dealt, segments[0].src);
}

Step Ways::add_fork(std::span<const Hop> ways_on, Place place) {
  FABRICSCOPE_CHECK(hops_.size() + ways_on.size() < fork_bit);
  const auto count = static_cast<std::uint32_t>(ways_on.size());
  forks_.push_back({static_cast<std::uint32_t>(hops_.size()), count, count == 1 ? 0 : none, place});
  if (place >= fork_counts_.size()) fork_counts_.resize(place + 1);
  hops_.insert(hops_.end(), ways_on.begin(), ways_on.end());
  return fork_bit + static_cast<Step>(forks_.size() - 1);
}

void Ways::look_up(std::uint32_t slot) {
  const Hop hop = hops_[slot];
  const Step next = step_of(state_.routed().place_after(hop.arc), aims_[hop.next - aim_bit]);
  hops_[slot].next = next;
}

}  // namespace fabricscope::frames
