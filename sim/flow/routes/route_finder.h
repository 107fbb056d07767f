#pragma once

#include <array>
#include <map>
#include <vector>

#include "model/routing/router.h"
#include "sim/flow/routes/planes.h"
#include "sim/flow/routes/spray_graph.h"
#include "sim/world/flow.h"
#include "sim/world/resources.h"

namespace fabricscope::sharing {

/// The part of a route that lies in one plane.
struct Segment {
  NodeId src = 0;
  NodeId dst = 0;
  PlaneId plane = 0;
  /// The share of the flow that takes it.
  double weight = 1;
  /// Its part of Route::arcs. A segment that is sprayed has none.
  std::uint32_t first_arc = 0;
  std::uint32_t arc_count = 0;
  SourcePort sport = 0;
};

/// The way of a flow: segments side by side, one for each plane, and after them those from a relay
/// on.
struct Route {
  std::vector<Segment> segments;
  Path arcs;
  WaySummary ways;

  std::span<const ArcId> arcs_of(const Segment& segment) const {
    return {arcs.data() + segment.first_arc, segment.arc_count};
  }
};

/// Finds the routes of bulk flows and the load that they put on resources. It is fastest when flows
/// to one destination follow each other.
class RouteFinder {
 public:
  /// `resources` must outlive this object.
  RouteFinder(const Fabric& fabric, const FabricResources& resources, std::uint64_t hash_seed);

  void set_routes(std::shared_ptr<const PathSpace> paths);
  /// Gives each arc the bits that WaySummary::marks then gathers.
  void set_marks(std::span<const std::uint64_t> marks);
  /// For many flows to each destination, where only their total load matters: a hashed route then
  /// lists no arcs and has the summary of all the ways that it could take. Its load stays exact.
  void set_wholesale(bool is_wholesale) { is_wholesale_ = is_wholesale && !is_picked_; }
  /// For good: routes then tell nothing but their load, and must not be timed.
  void drop_summaries();
  bool sprays() const { return sprays_; }

  /// False where there is no route. The ends differ.
  bool find(NodeId src, NodeId dst, SourcePort sport, Route& route);
  /// One of a route's paths: the only one, if it has just one.
  Path sample_path(const Route& route);
  /// Empty unless the flow keeps to exactly one path.
  Path only_path(const Flow& flow);

  /// Adds to the load that waits for the next collect.
  void spread(const Route& route, double amount);
  /// The same for a flow, where summaries have been dropped. False where it has no route.
  bool spread(const FlowKey& key, double amount);
  /// Adds all that waits to a tally.
  void collect(ResourceTally& load);
  /// Replaces `shares` with those of one flow, in travel order for a path. Nothing may be waiting.
  void shares_of(const Route& route, std::vector<Share>& shares);
  void shares_of(std::span<const ArcId> path, std::vector<Share>& shares) const;

  const ArcFacts& facts(ArcId arc) const { return facts_[arc]; }
  SprayGraph& graph_of(const Segment& segment);

 private:
  /// Adds a segment for each of the best planes that have a route.
  bool add_segments(const FlowKey& key, Route& route, WaySummary& ways);
  bool add_segment(const FlowKey& key, Route& route, WaySummary& ways);
  void inject(SprayGraph& graph, SprayGraph::VertexId source, const FlowKey& key, double amount);
  bool add_relayed_segments(const FlowKey& key, Route& route);

  Fabric fabric_;
  const FabricResources& resources_;
  std::uint64_t hash_seed_;
  Router router_;
  PlaneRanking planes_;
  bool sprays_;
  /// Whether senders pick their links, which no graph of hashes can stand for.
  bool is_picked_;
  bool is_wholesale_ = false;
  bool summarises_ = true;
  std::vector<ArcFacts> facts_;
  std::map<PlaneId, SprayGraph> graphs_;
  /// Of the lowest planes, once they have been looked up.
  std::array<SprayGraph*, 16> known_graphs_{};
  std::map<PlaneId, SlotCache> slot_caches_;
  ResourceTally waiting_;
  ResourceTally one_flow_;
  Path path_;
  Route route_;
};

/// Replaces `shares` with a tally's sums, times a factor.
void shares_from(const ResourceTally& load, double factor, std::vector<Share>& shares);

}  // namespace fabricscope::sharing
