#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "sim/flow/backlog_watch.h"
#include "sim/flow/fault_toll.h"
#include "sim/flow/flow_launcher.h"
#include "sim/flow/loss_cost.h"

namespace fabricscope::sharing {

/// A flow that is moving.
struct FlowView {
  NodeId dst = 0;
  double rate_gbps = 0;
  /// Infinite for an endless flow.
  double wire_bytes = 0;
  /// Its path; for a sprayed flow, one of its paths. Valid until a flow starts or ends.
  std::span<const ArcId> path;
};

/// Bulk flows over a fabric's routes, at max-min fair rates. A sprayed flow is one flow with fixed
/// weights on its links, so its slowest link paces all of it. sim/flow/README.md has the model.
class FlowNetwork {
 public:
  /// Both must outlive the network.
  FlowNetwork(Engine& engine, const FabricState& state);

  /// These are as in NetworkModel.
  void send(std::span<const Flow> flows, FlowWatcher& watcher);
  std::uint32_t start(const SteadyLoad& load);
  void stop(std::uint32_t id);
  void follow(std::span<const LinkId> links, bool has_new_routes);
  std::vector<StalledFlow> stalled_flows() const;
  Path only_path(const Flow& flow) { return launcher_.finder.only_path(flow); }

  bool has_convoys() const { return launcher_.has_convoys; }
  /// Whether any flow that ends has crossed such a link.
  bool has_met_loss() const { return has_met_loss_; }
  bool has_met_pauses() const { return has_met_pauses_; }
  const LossCost& loss_cost() const { return loss_cost_; }
  bool has_backlog() const { return backlog_.has_backlog(); }
  /// Whether one has gone on after it was stalled.
  bool has_resumed() const { return has_resumed_; }

  /// How often a flow that ends has started or stopped moving, and how many move now.
  std::uint64_t turnover() const { return turnover_; }
  std::uint64_t moving_count() const { return moving_count_; }
  Duration last_launch() const { return last_launch_; }
  /// What each resource carries now, in bytes per nanosecond, and the flows that make it up.
  void measure(ResourceTally& rates, std::vector<FlowView>& flows);
  /// The arcs that carry nothing although flows are sent onto them.
  std::set<ArcId> stalling_arcs() const;
  double capacity(ArcId arc) const { return launcher_.arc_capacities[arc]; }

 private:
  std::unique_ptr<Sharing> make_sharing();
  void take_on(ArcId arc);
  void launch(std::vector<FlowTable::Index> indices);
  /// Takes a stream's flows off it, each with the bytes that it has left.
  void interrupt(StreamId stream, std::vector<FlowTable::Index>& indices);
  void finish(StreamId stream);
  /// Tells the watcher of a stream that is about to go what it has carried.
  void settle_accounts(StreamId stream, double bytes, bool is_end);
  void bill_losses(StreamId stream, double bytes, bool is_end);
  double extra_delay_ns(std::span<const Share> shares, bool is_convoy) const;

  Engine& engine_;
  const FabricState& state_;
  std::unique_ptr<Sharing> streams_;
  FlowTable table_;
  FlowLauncher launcher_;
  FaultToll toll_;
  LossCost loss_cost_;
  /// Of the flows that have met loss.
  std::map<FlowTable::Index, LossCost::Bill> bills_;
  std::vector<StalledFlow> failed_;
  BacklogWatch backlog_;
  /// The arcs that others' flows fill.
  std::set<ArcId> crowded_;
  /// By flow, found on first use. Empty until someone measures.
  std::vector<Path> sample_paths_;
  std::uint64_t turnover_ = 0;
  std::uint64_t moving_count_ = 0;
  Duration last_launch_{};
  bool has_met_loss_ = false;
  bool has_met_pauses_ = false;
  bool has_resumed_ = false;
};

}  // namespace fabricscope::sharing
