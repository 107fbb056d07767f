#pragma once

#include <map>
#include <vector>

#include "sim/sharing/flow_table.h"
#include "sim/sharing/routes/frame_timing.h"

namespace fabricscope::sharing {

/// What the endless flows of one call have in common.
struct EndlessGroup {
  /// Empty for flows that follow the routes.
  Path path;
  /// The resource that limits each sender, if any does.
  std::map<NodeId, ResourceId> limits;
};

/// Routes and times flows, and turns them into streams.
class FlowLauncher {
 public:
  struct Stall {
    FlowTable::Index index;
    std::optional<ArcId> down_arc;
  };

  FlowLauncher(const Fabric& fabric, const FlowNetworkOptions& options, Sharing& sharing,
               FlowTable& table);

  /// Flows that cannot move join `stalls`.
  void launch(std::vector<FlowTable::Index> indices);
  std::optional<ArcId> first_down_arc(std::span<const Share> shares) const;
  Path sample_path(const LiveFlow& live);

  const FabricResources resources;
  RouteFinder finder;
  /// In bytes per nanosecond; 0 while down.
  std::vector<double> arc_capacities;
  std::uint32_t down_count = 0;
  std::vector<EndlessGroup> endless_groups;
  std::vector<Stall> stalls;
  bool has_bundled = false;

 private:
  void launch_together(std::span<const FlowTable::Index> indices);
  /// Estimated from a sample.
  double mean_share_count(std::span<const FlowTable::Index> indices);
  void launch_bundled(std::span<const FlowTable::Index> indices, bool may_coarsen);
  void launch_alone(FlowTable::Index index);
  /// Leaves the flow's route in route_. False where it has none.
  bool route_and_time(LiveFlow& live);
  StreamId add_stream(std::span<const Share> shares, const LiveFlow& live, double bytes);

  SharingOptions options_;
  double bundling_threshold_;
  Sharing& sharing_;
  FlowTable& table_;
  FrameTiming timing_;
  Route route_;
  std::vector<Share> shares_;
};

}  // namespace fabricscope::sharing
