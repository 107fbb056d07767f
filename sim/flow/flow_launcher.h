#pragma once

#include <map>
#include <vector>

#include "sim/flow/flow_table.h"
#include "sim/flow/routes/frame_timing.h"
#include "sim/world/fabric_state.h"

namespace fabricscope::sharing {

/// What the endless flows of one steady load have in common.
struct EndlessGroup {
  /// Of the flows that do not follow the routes.
  std::map<FlowTable::Index, Path> paths;
  /// The resource that limits each sender, if any does.
  std::map<NodeId, ResourceId> limits;
};

/// Routes and times flows, and turns them into streams.
class FlowLauncher {
 public:
  struct Stall {
    FlowTable::Index index;
    StallCause cause = StallCause::no_route;
    std::optional<ArcId> arc;
  };

  FlowLauncher(const FabricState& state, Sharing& sharing, FlowTable& table);

  /// Flows that cannot move join `stalls`.
  void launch(std::vector<FlowTable::Index> indices);
  Path sample_path(FlowTable::Index index);

  RouteFinder finder;
  /// In bytes per nanosecond; 0 while down.
  std::vector<double> arc_capacities;
  /// False only where no fault has touched any arc.
  bool has_impairments = false;
  std::vector<EndlessGroup> endless_groups;
  std::vector<Stall> stalls;
  /// The streams that the last launch made.
  std::vector<StreamId> launched;
  bool has_convoys = false;

 private:
  void launch_together(std::span<const FlowTable::Index> indices);
  /// Estimated from a sample.
  double mean_share_count(std::span<const FlowTable::Index> indices);
  void launch_in_convoys(std::span<const FlowTable::Index> indices, bool may_coarsen);
  void launch_alone(FlowTable::Index index);
  /// Null for a flow that follows the routes.
  const Path* fixed_path(FlowTable::Index index) const;
  /// Returns what keeps a flow from moving over the resources in shares_, if anything. Raises its
  /// weights where it must send more often than others.
  std::optional<Stall> meet_faults(FlowTable::Index index);
  /// Leaves the flow's route in route_. False where it has none.
  bool route_and_time(LiveFlow& live);
  StreamId add_stream(std::span<const Share> shares, const LiveFlow& live, double bytes);

  const FabricState& state_;
  Sharing& sharing_;
  FlowTable& table_;
  FrameTiming timing_;
  Route route_;
  std::vector<Share> shares_;
};

}  // namespace fabricscope::sharing
