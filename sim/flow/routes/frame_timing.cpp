#include "sim/flow/routes/frame_timing.h"

#include <algorithm>
#include <functional>
#include <map>

namespace fabricscope::sharing {
namespace {

/// A longer message has the tail of one that is shorter by whole rounds of dealing.
constexpr std::uint64_t most_played_frames = 16384;
constexpr std::uint64_t dealing_round = 768;
/// Frame hops that one simulation plays, about 0.2 s of work. Later shapes are estimated.
constexpr std::uint64_t play_budget = 8'000'000;
/// Finding a path again costs more than timing it, so this many shapes and sizes are remembered.
constexpr std::size_t most_kept_paths = 1 << 16;

template <typename Frame>
void sort_by_arrival(std::vector<Frame>& frames) {
  std::ranges::sort(frames, [](const Frame& a, const Frame& b) {
    return a.time_ns != b.time_ns ? a.time_ns < b.time_ns : a.size_bytes > b.size_bytes;
  });
}

}  // namespace

LoneTime FrameTiming::of(const Route& route, std::uint64_t size_bytes) {
  if (route.ways.is_single_path && !route.arcs.empty()) return on_path(route.arcs, size_bytes);
  const std::uint64_t key = mix(route.ways.shape, size_bytes);
  if (const auto found = played_.find(key); found != played_.end()) return found->second;
  if (route.ways.is_single_path) {
    const LoneTime time = on_path(finder_.sample_path(route), size_bytes);
    if (played_.size() < most_kept_paths) played_[key] = time;
    return time;
  }
  if (work_ > play_budget) return estimate(route, size_bytes);
  return played_[key] = play(route, size_bytes);
}

/// An empty message is one frame of headers.
double FrameTiming::last_frame_bytes(std::uint64_t size_bytes) const {
  const std::uint64_t payload = size_bytes == 0 ? 0 : (size_bytes - 1) % physics_.mtu_bytes + 1;
  return static_cast<double>(payload + physics_.frame_overhead_bytes);
}

/// The last frame ends at the latest of these times, over each link k: the first frame reaches k,
/// the other full ones follow at the pace of the slowest link so far, and the last goes on from k.
LoneTime FrameTiming::on_path(std::span<const ArcId> path, std::uint64_t size_bytes) const {
  const auto full_count = static_cast<double>(physics_.frame_count(std::max(size_bytes, 1UL)) - 1);
  const double full_bytes = physics_.mtu_bytes + physics_.frame_overhead_bytes;
  const double last_bytes = last_frame_bytes(size_bytes);
  double latency_ns = -to_ns(physics_.switch_latency);
  double sum = 0;
  double slowest = 0;
  double last_ns = 0;
  for (const ArcId arc : path) {
    const ArcFacts& facts = finder_.facts(arc);
    latency_ns += facts.latency_ns;
    sum += facts.ns_per_byte;
    slowest = std::max(slowest, facts.ns_per_byte);
    const double full_ns = full_count > 0 ? (sum + (full_count - 1) * slowest) * full_bytes : 0;
    last_ns = std::max(last_ns, full_ns) + last_bytes * facts.ns_per_byte;
  }
  const double drain_ns = (full_count * full_bytes + last_bytes) * slowest;
  return {drain_ns, std::max(0.0, last_ns - drain_ns) + latency_ns};
}

/// One frame's time on each link but one of the longest way. The drain time is left at 0.
LoneTime FrameTiming::estimate(const Route& route, std::uint64_t size_bytes) const {
  const WaySummary& ways = route.ways;
  const double frame_bytes =
      last_frame_bytes(std::min(size_bytes, std::uint64_t{physics_.mtu_bytes}));
  const double fill_ns = frame_bytes * ways.ns_per_byte * (ways.hop_count - 1) / ways.hop_count;
  return {0, ways.latency_ns - to_ns(physics_.switch_latency) + fill_ns};
}

LoneTime FrameTiming::play(const Route& route, std::uint64_t size_bytes) {
  const std::uint64_t frame_count = physics_.frame_count(std::max(size_bytes, 1UL));
  const std::uint64_t played_count =
      frame_count <= most_played_frames
          ? frame_count
          : most_played_frames -
                (most_played_frames + dealing_round - frame_count % dealing_round) % dealing_round;
  const double full_bytes = physics_.mtu_bytes + physics_.frame_overhead_bytes;
  std::vector<Frame> frames(played_count, {0, full_bytes});
  frames.back().size_bytes = last_frame_bytes(size_bytes);

  busiest_ns_per_byte_ = 0;
  for (std::span<const Segment> rest = route.segments; !rest.empty();) {
    const auto plane_count =
        static_cast<std::size_t>(std::ranges::count(rest, rest.front().src, &Segment::src));
    std::vector<Frame> arrived;
    for (std::size_t plane = 0; plane < plane_count; ++plane) {
      const Segment& segment = rest[plane];
      Arrivals arrivals{.weight = segment.weight};
      for (std::size_t i = plane; i < frames.size(); i += plane_count)
        arrivals.frames.push_back(frames[i]);
      segment.arc_count > 0 ? carry_on_path(route.arcs_of(segment), arrivals)
                            : carry_sprayed(segment, arrivals);
      arrived.insert(arrived.end(), arrivals.frames.begin(), arrivals.frames.end());
    }
    frames = std::move(arrived);
    sort_by_arrival(frames);
    rest = rest.subspan(plane_count);
  }
  const auto drain_ns = [&](std::uint64_t count) {
    return (static_cast<double>(count - 1) * full_bytes + last_frame_bytes(size_bytes)) *
           busiest_ns_per_byte_;
  };
  const double total_ns = frames.back().time_ns - to_ns(physics_.switch_latency);
  return {drain_ns(frame_count), std::max(0.0, total_ns - drain_ns(played_count))};
}

void FrameTiming::send(Frame& frame, ArcId arc, double& free_ns) const {
  const ArcFacts& facts = finder_.facts(arc);
  free_ns = std::max(free_ns, frame.time_ns) + frame.size_bytes * facts.ns_per_byte;
  frame.time_ns = free_ns + facts.latency_ns;
}

void FrameTiming::carry_on_path(std::span<const ArcId> path, Arrivals& arrivals) {
  for (const ArcId arc : path) {
    double free_ns = 0;
    for (Frame& frame : arrivals.frames) send(frame, arc, free_ns);
    busiest_ns_per_byte_ =
        std::max(busiest_ns_per_byte_, arrivals.weight * finder_.facts(arc).ns_per_byte);
    work_ += arrivals.frames.size();
  }
}

void FrameTiming::carry_sprayed(const Segment& segment, Arrivals& arrivals) {
  struct Port {
    double free_ns = 0;
    double weight = 0;
  };
  SprayGraph& graph = finder_.graph_of(segment);
  std::map<SprayGraph::VertexId, Arrivals, std::greater<>> reached;
  reached[graph.vertex_of(segment.src).value()] = std::move(arrivals);
  for (; reached.begin()->first != 0; reached.erase(reached.begin())) {
    auto& [vertex, here] = *reached.begin();
    const auto slots = graph.slots(vertex);
    std::map<ArcId, Port> ports;
    std::vector<std::pair<Port*, Arrivals*>> ways;
    for (const SprayGraph::Slot& slot : slots) {
      const auto [port, next] = ways.emplace_back(&ports[slot.arc], &reached[slot.to]);
      const double weight = here.weight / static_cast<double>(slots.size());
      port->weight += weight;
      next->weight += weight;
      busiest_ns_per_byte_ =
          std::max(busiest_ns_per_byte_, port->weight * finder_.facts(slot.arc).ns_per_byte);
    }
    sort_by_arrival(here.frames);
    for (std::size_t i = 0; i < here.frames.size(); ++i) {
      const auto [port, next] = ways[i % slots.size()];
      send(here.frames[i], slots[i % slots.size()].arc, port->free_ns);
      next->frames.push_back(here.frames[i]);
    }
    work_ += here.frames.size() + 4 * slots.size();
  }
  arrivals = std::move(reached.begin()->second);
}

}  // namespace fabricscope::sharing
