#include "sim/backend/sim_tracer.h"

#include <algorithm>

namespace fabricscope {

SimTracer::SimTracer(World& world, const SimOptions& options)
    : world_(world),
      state_(world.state()),
      options_(options.tracing),
      seed_(stream_seed(options.seed, SeedStream::traces)),
      buckets_(state_.topology().node_count(),
               {static_cast<double>(options_.answer_burst_count), Duration::zero()}) {
  const Topology& topology = state_.topology();
  destination_answers_ = std::ranges::any_of(topology.endpoints(), [&](NodeId endpoint) {
    const auto arcs = topology.arcs_from(endpoint);
    return arcs.size() > topology.planes_of(endpoint).size() ||
           std::ranges::any_of(arcs,
                               [&](ArcId arc) { return topology.is_endpoint(topology.head(arc)); });
  });
}

void SimTracer::route(const FlowKey& key, PlaneId last_plane, Path& path) {
  const Topology& topology = state_.topology();
  for (auto arc = static_cast<ArcId>(addresses_.size()); arc < topology.arc_count(); ++arc)
    addresses_.push_back(topology.head_address(arc));
  state_.router().route(key, path);
  if (last_plane != key.plane && !path.empty()) change_plane(path, key.dst, last_plane);
  for (const ArcId arc : path) {
    __builtin_prefetch(&addresses_[arc]);
    for (const ArcId way : {arc, opposite(arc)}) state_.prefetch(way);
  }
}

Trace SimTracer::follow(const FlowKey& key, std::span<const ArcId> path) {
  Random random(mix(seed_, ++trace_count_));
  const Topology& topology = state_.topology();
  Trace trace;
  trace.hops.reserve(path.size());
  for (std::size_t hop_count = 1; hop_count <= path.size(); ++hop_count) {
    const ArcId arc = path[hop_count - 1];
    if (hop_count == path.size() && !destination_answers_) break;
    if (reaches(key, path, hop_count, random) && sends_answer(topology.head(arc), random) &&
        answer_returns(key, path, hop_count, random)) {
      trace.hops.resize(hop_count - 1);
      trace.hops.emplace_back(addresses_[arc]);
    }
  }
  return trace;
}

void SimTracer::change_plane(Path& path, NodeId dst, PlaneId plane) const {
  const Topology& topology = state_.topology();
  const NodeId last_switch = topology.tail(path.back());
  path.pop_back();
  for (const ArcId arc : topology.arcs_from(dst))
    if (topology.head(arc) == last_switch && topology.plane(arc) == plane)
      return path.push_back(opposite(arc));
}

bool SimTracer::reaches(const FlowKey& key, std::span<const ArcId> path, std::size_t hop_count,
                        Random& random) {
  for (std::size_t hop = 0; hop < hop_count; ++hop) {
    const ArcId arc = path[hop];
    if (state_.cross(arc, key, 1, random) == 0) return false;
    const bool expires_here = hop + 1 == hop_count && hop_count < path.size();
    if (!expires_here && state_.pass(arc, key, 1, random) == 0) return false;
  }
  return true;
}

bool SimTracer::answer_returns(const FlowKey& key, std::span<const ArcId> path,
                               std::size_t hop_count, Random& random) {
  const FlowKey answer{state_.topology().head(path[hop_count - 1]), key.src, key.plane};
  for (std::size_t hop = hop_count; hop-- > 0;) {
    const ArcId arc = opposite(path[hop]);
    if (state_.pass(arc, answer, state_.cross(arc, answer, 1, random), random) == 0) return false;
  }
  return true;
}

bool SimTracer::sends_answer(NodeId node, Random& random) {
  if (options_.silent_switch_fraction > 0 && !state_.topology().is_endpoint(node) &&
      Random(mix(~seed_, node)).chance(options_.silent_switch_fraction))
    return false;
  if (options_.answers_per_second) {
    TokenBucket& bucket = buckets_[node];
    const double seconds = to_ns(world_.now() - bucket.filled_at) / 1e9;
    bucket = {std::min<double>(options_.answer_burst_count,
                               bucket.token_count + seconds * *options_.answers_per_second),
              world_.now()};
    if (bucket.token_count < 1) return false;
    --bucket.token_count;
  }
  return !random.chance(options_.answer_loss_rate);
}

}  // namespace fabricscope
