#pragma once

#include <map>
#include <memory>
#include <set>

#include "sim/faults/fault_timeline.h"
#include "sim/world/fabric_state.h"
#include "sim/world/network_model.h"
#include "sim/world/route_convergence.h"

namespace fabricscope {

/// How often a node's agent has gone down, and when it last did.
struct AgentRestarts {
  std::uint32_t count = 0;
  Duration latest{};
};

/// All that is true of a simulated fabric: its clock, its faults, its routes and its counters. Jobs
/// and probes are its clients, and do not know which model carries them. Of the worlds that use
/// SimGrid's own sharing, only one may exist at a time.
class World {
 public:
  World(Fabric fabric, const WorldOptions& options);
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  Engine& engine() { return engine_; }
  Duration now() const { return engine_.now(); }
  /// Whoever changes what traffic meets does so from an event on this agenda.
  Agenda& agenda() { return agenda_; }
  FabricState& state() { return state_; }
  const FabricState& state() const { return state_; }
  NetworkModel& network() { return *network_; }

  /// The faults' times count from now, and those due now take effect at once. Traffic skips ahead
  /// to the next change that it knows of, so they must come before any that they are to meet.
  void inject(std::span<const Fault> faults);
  /// Hands flows to the network, each once the hosts at its ends are ready.
  void send(std::span<const Flow> flows, FlowWatcher& watcher);
  /// Runs until `is_done`, or until a client that `is_stuck` waits in vain: no change is left but
  /// those of faults that come and go for good, which get a few turns.
  void run_until(const std::function<bool()>& is_done, const std::function<bool()>& is_stuck);

  /// Up to now.
  Readings& readings();
  AgentRestarts restarts(NodeId node) const;
  /// No order of sending could have carried these wire bytes sooner, at the best that each link has
  /// offered so far.
  Duration least_time(const ResourceTally& wire_bytes) const;

 private:
  struct CrossLoad {
    std::uint32_t flow_count;
    NetworkModel::LoadId id;
  };

  void on_fault(const Fault& fault, bool begins);
  void follow_outage(LinkId link, const Fault& fault);
  /// Asks for one publish, after all else that happens at this moment.
  void note_change();
  void publish();
  void follow_cross_flows(ArcId arc);

  Engine engine_;
  Agenda agenda_;
  FabricState state_;
  FaultTimeline timeline_;
  RouteConvergence routes_;
  std::unique_ptr<NetworkModel> network_;

  /// What the network has yet to hear of.
  std::set<LinkId> changed_links_;
  bool has_new_routes_ = false;
  bool is_publish_due_ = false;

  std::set<LinkId> down_links_;
  std::set<NodeId> slow_hosts_;
  std::map<NodeId, AgentRestarts> restarts_;
  std::map<ArcId, CrossLoad> cross_loads_;
  /// The highest capacity fraction so far of the arcs that were impaired from the start.
  std::map<ArcId, double> best_fractions_;
};

}  // namespace fabricscope
