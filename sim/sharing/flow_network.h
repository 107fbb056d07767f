#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/routing/path_space.h"
#include "sim/sharing/flow.h"
#include "sim/sharing/routes/resources.h"
#include "sim/sharing/sharing.h"

namespace fabricscope {

struct FlowNetworkOptions {
  SharingOptions sharing;
  /// The seed of Router, so that flows and probes hash alike.
  std::uint64_t hash_seed = 1;
  /// Flows that start together with more links than this in all are bundled, unless the sharing is
  /// exact or their routes are short.
  std::uint64_t bundling_threshold = 6'000'000;
};

/// Hears what becomes of flows. It must not call the network's start, stop or setters.
class FlowWatcher {
 public:
  virtual ~FlowWatcher() = default;
  /// Wire bytes have crossed resources, each times its weight.
  virtual void carried(std::span<const Share> shares, double bytes) = 0;
  /// The flow's last byte has been sent, and will arrive at `arrival`, now or later. With the
  /// fabric to itself it would have taken at least `alone`.
  virtual void sent(const Flow& flow, Duration arrival, Duration alone) = 0;
};

/// A flow that waits for a route, or for a link on its route to come back.
struct StalledFlow {
  Flow flow;
  FlowWatcher* watcher = nullptr;
  /// Absent where it has no route at all.
  std::optional<ArcId> down_arc;
};

/// A flow that is moving.
struct FlowView {
  NodeId src = 0;
  NodeId dst = 0;
  double rate_gbps = 0;
  /// Its path; for a sprayed flow, one of its paths.
  Path path;
};

/// Bulk flows over a fabric's routes, at max-min fair rates. A sprayed flow is one flow with fixed
/// weights on its links, so its slowest link paces all of it. docs/flow-model.md has the model.
class FlowNetwork {
 public:
  /// Names the endless flows of one call.
  using EndlessId = std::uint32_t;

  /// The engine must outlive the network.
  FlowNetwork(Engine& engine, const Fabric& fabric, const FlowNetworkOptions& options = {});
  ~FlowNetwork();

  /// Throws InputError where the flows' routes would not fit in memory.
  void start(std::span<const Flow> flows, FlowWatcher& watcher);
  /// Flows that never end; their sizes are not read. Each sender may be held to a total rate.
  EndlessId start_endless(std::span<const Flow> flows,
                          std::optional<double> sender_gbps = std::nullopt);
  /// One endless flow that keeps to this path whatever the routes say.
  EndlessId start_endless(const Path& path);
  void stop(EndlessId id);

  /// 0 takes the arc down: its flows stall until it is back or the routes change.
  void set_capacity(ArcId arc, double rate_gbps);
  /// Delays the arrival of the flows that cross the arc.
  void set_extra_delay(ArcId arc, Duration delay);
  /// Moves every flow to its route in `paths`, with the bytes that it has left.
  void set_routes(std::shared_ptr<const PathSpace> paths);

  /// Changes whenever a rate may have.
  std::uint64_t version() const;
  double capacity_gbps(ArcId arc) const;
  /// What an arc carries now, framing included.
  double load_gbps(ArcId arc);
  /// What it would be sent if each of its flows had the fabric to itself.
  double offered_gbps(ArcId arc);
  void visit_flows(const std::function<void(const FlowView&)>& visit);

  /// Whether any flow that will end is moving.
  bool has_moving_flows() const;
  std::vector<StalledFlow> stalled_flows();
  /// The path of a flow under the routes in force; empty unless it keeps to exactly one.
  Path only_path(const Flow& flow);
  /// Whether any flows have been bundled, which makes their own times approximate.
  bool has_bundled() const;
  const FabricResources& resources() const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fabricscope
