#include "sim/flow/routes/route_finder.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace fabricscope::sharing {

RouteFinder::RouteFinder(const Fabric& fabric, const FabricResources& resources,
                         std::uint64_t hash_seed)
    : fabric_(fabric),
      resources_(resources),
      hash_seed_(hash_seed),
      router_(fabric, hash_seed),
      planes_(*fabric.topology),
      sprays_(fabric.topology->data().routing.spray),
      is_picked_(fabric.paths->sender_picks_links()) {
  const Topology& topology = *fabric.topology;
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc) {
    const double ns_per_byte = 1 / resources.capacity(arc);
    const Duration latency = topology.latency(link_of(arc)) + topology.physics().switch_latency;
    facts_.push_back({ns_per_byte, to_ns(latency),
                      mix(std::bit_cast<std::uint64_t>(ns_per_byte), latency.count())});
  }
}

void RouteFinder::set_routes(std::shared_ptr<const PathSpace> paths) {
  fabric_.paths = std::move(paths);
  router_ = Router(fabric_, hash_seed_);
  slot_caches_.clear();
  graphs_.clear();
  known_graphs_ = {};
}

void RouteFinder::set_marks(std::span<const std::uint64_t> marks) {
  for (ArcId arc = 0; arc < facts_.size(); ++arc) facts_[arc].marks = marks[arc];
  graphs_.clear();
  known_graphs_ = {};
}

void RouteFinder::drop_summaries() {
  for (auto& [plane, graph] : graphs_) graph.push(waiting_);
  graphs_.clear();
  known_graphs_ = {};
  summarises_ = false;
}

SprayGraph& RouteFinder::graph_of(const Segment& segment) {
  const bool is_low = segment.plane < known_graphs_.size();
  SprayGraph* graph = is_low ? known_graphs_[segment.plane] : nullptr;
  if (graph == nullptr) {
    graph = &graphs_.try_emplace(segment.plane, fabric_, segment.plane, facts_, summarises_)
                 .first->second;
    if (is_low) known_graphs_[segment.plane] = graph;
  }
  if (graph->destination() != segment.dst) graph->aim_at(segment.dst, waiting_);
  return *graph;
}

bool RouteFinder::find(NodeId src, NodeId dst, SourcePort sport, Route& route) {
  route.segments.clear();
  route.arcs.clear();
  route.ways = {};
  const FlowKey key{src, dst, 0, sport};
  return add_segments(key, route, route.ways) || add_relayed_segments(key, route);
}

bool RouteFinder::add_segments(const FlowKey& key, Route& route, WaySummary& ways) {
  const std::size_t first_segment = route.segments.size();
  const PlaneRanking::Attachment* best = nullptr;
  for (const auto& attachment : planes_.of(key.src)) {
    if (best != nullptr && !attachment.ties_with(*best)) break;
    WaySummary own;
    if (!planes_.reaches(attachment, key.dst) ||
        !add_segment({key.src, key.dst, attachment.plane, key.sport}, route, own))
      continue;
    if (best == nullptr) {
      best = &attachment;
      ways = own;
    } else {
      ways.branch({}, own);
      ways.is_single_path = false;
    }
  }
  for (std::size_t segment = first_segment; segment < route.segments.size(); ++segment)
    route.segments[segment].weight = 1 / static_cast<double>(route.segments.size() - first_segment);
  return best != nullptr;
}

bool RouteFinder::add_segment(const FlowKey& key, Route& route, WaySummary& ways) {
  Segment segment{key.src, key.dst, key.plane, 1, static_cast<std::uint32_t>(route.arcs.size())};
  segment.sport = key.sport;
  if (sprays_ || is_wholesale_ || planes_.is_striped(key.plane)) {
    SprayGraph& graph = graph_of(segment);
    const auto source = graph.vertex_of(key.src);
    if (!source) return false;
    ways = graph.ways(*source);
  } else {
    router_.route(key, path_, slot_caches_[key.plane]);
    if (path_.empty()) return false;
    for (const ArcId arc : path_) {
      WaySummary longer;
      longer.branch(facts_[arc], ways);
      ways = longer;
      route.arcs.push_back(arc);
    }
    segment.arc_count = static_cast<std::uint32_t>(path_.size());
  }
  route.segments.push_back(segment);
  return true;
}

/// Crosses the sender's server to an endpoint that does reach the destination.
bool RouteFinder::add_relayed_segments(const FlowKey& key, Route& route) {
  const auto server = planes_.server_of(key.src);
  if (server.data() == planes_.server_of(key.dst).data()) return false;
  for (std::size_t i = 0; i < server.size(); ++i) {
    const NodeId relay = server[(key.dst + i) % server.size()];
    const auto reaches = [&](const auto& from) { return planes_.reaches(from, key.dst); };
    if (relay == key.src || std::ranges::none_of(planes_.of(relay), reaches)) continue;
    WaySummary onward;
    if (add_segments({key.src, relay, 0, key.sport}, route, route.ways) &&
        add_segments({relay, key.dst, 0, key.sport}, route, onward)) {
      const WaySummary first = std::exchange(route.ways, {});
      route.ways.branch({first.ns_per_byte, first.latency_ns, first.shape, first.marks}, onward);
      route.ways.hop_count = first.hop_count + onward.hop_count;
      route.ways.is_single_path = first.is_single_path && onward.is_single_path;
      return true;
    }
    route.segments.clear();
    route.arcs.clear();
  }
  return false;
}

Path RouteFinder::sample_path(const Route& route) {
  Path path;
  NodeId at = route.segments.front().src;
  for (const Segment& segment : route.segments) {
    if (segment.src != at) continue;
    at = segment.dst;
    std::span<const ArcId> arcs = route.arcs_of(segment);
    if (arcs.empty()) {
      router_.route({segment.src, segment.dst, segment.plane}, path_);
      arcs = path_;
    }
    path.insert(path.end(), arcs.begin(), arcs.end());
  }
  return path;
}

Path RouteFinder::only_path(const Flow& flow) {
  Route route;
  const bool is_routed = find(flow.src, flow.dst, flow.sport, route);
  return is_routed && route.ways.is_single_path ? sample_path(route) : Path();
}

void RouteFinder::spread(const Route& route, double amount) {
  for (const Segment& segment : route.segments) {
    for (const ArcId arc : route.arcs_of(segment)) waiting_.add(arc, amount * segment.weight);
    if (segment.arc_count > 0) continue;
    SprayGraph& graph = graph_of(segment);
    inject(graph, graph.vertex_of(segment.src).value(),
           {segment.src, segment.dst, segment.plane, segment.sport}, amount * segment.weight);
  }
}

void RouteFinder::inject(SprayGraph& graph, SprayGraph::VertexId source, const FlowKey& key,
                         double amount) {
  if (sprays_ || planes_.is_striped(key.plane)) return graph.inject(source, amount);
  graph.inject_hashed(source, router_.hash_of(key), amount);
}

/// Takes a short cut where the flow is dealt to all the planes of its sender that tie.
bool RouteFinder::spread(const FlowKey& key, double amount) {
  const auto attachments = planes_.of(key.src);
  std::array<std::pair<SprayGraph*, SprayGraph::VertexId>, 16> sources;
  std::size_t first = 0;
  while (first < attachments.size() && !planes_.reaches(attachments[first], key.dst)) ++first;
  std::size_t count = 0;
  bool is_plain = !is_picked_ && first < attachments.size();
  for (std::size_t i = first; is_plain && i < attachments.size(); ++i) {
    if (!attachments[i].ties_with(attachments[first])) break;
    SprayGraph& graph = graph_of({key.src, key.dst, attachments[i].plane});
    const auto source = graph.vertex_of(key.src);
    is_plain = source && count < sources.size();
    if (is_plain) sources[count++] = {&graph, source.value_or(0)};
  }
  if (!is_plain) {
    if (!find(key.src, key.dst, key.sport, route_)) return false;
    spread(route_, amount);
    return true;
  }
  const double part = amount / static_cast<double>(count);
  for (std::size_t i = 0; i < count; ++i)
    inject(*sources[i].first, sources[i].second,
           {key.src, key.dst, attachments[first + i].plane, key.sport}, part);
  return true;
}

void RouteFinder::collect(ResourceTally& load) {
  for (auto& [plane, graph] : graphs_) graph.push(waiting_);
  load.add(waiting_, 1);
  if (resources_.has_shared_ports())
    for (const ArcId arc : waiting_.used()) load.add(resources_.ports_of(arc), waiting_[arc]);
  waiting_.clear();
}

void RouteFinder::shares_of(const Route& route, std::vector<Share>& shares) {
  if (route.segments.size() == 1 && !route.arcs.empty()) return shares_of(route.arcs, shares);
  spread(route, 1);
  one_flow_.clear();
  collect(one_flow_);
  shares_from(one_flow_, 1, shares);
}

void RouteFinder::shares_of(std::span<const ArcId> path, std::vector<Share>& shares) const {
  shares.clear();
  for (const ArcId arc : path) {
    shares.push_back({arc, 1});
    for (const Share& port : resources_.ports_of(arc)) shares.push_back(port);
  }
}

void shares_from(const ResourceTally& load, double factor, std::vector<Share>& shares) {
  shares.clear();
  for (const ResourceId resource : load.used())
    shares.push_back(
        {resource, std::max(static_cast<float>(load[resource] * factor), least_weight)});
}

}  // namespace fabricscope::sharing
