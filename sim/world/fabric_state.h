#pragma once

#include <map>
#include <set>

#include "model/routing/balance.h"
#include "sim/faults/fault_state.h"
#include "sim/world/port_counters.h"
#include "sim/world/resources.h"
#include "sim/world/world_options.h"

namespace fabricscope {

/// What has been measured in the fabric, and not yet taken away by a reader.
struct Readings {
  PortCounters counters;
  /// By arc, the probes and traces that arrived whole. They are too many to look up in `counters`.
  std::vector<std::uint64_t> probe_frame_counts;
  /// The links on which a queue stood or a pause held. Part of the truth, not for the analysis.
  std::set<LinkId> congested_links;
  /// For each link, the largest share of either direction that traffic has used. Empty where there
  /// has been no traffic.
  std::vector<double> peak_utilisations;
  /// Of the traced links, in the order of time. Intervals in which a port is idle are left out.
  std::vector<PortSample> port_samples;
};

/// The simulated fabric as it is now. The world changes it, and models read it and count in it.
class FabricState {
 public:
  FabricState(Fabric fabric, const WorldOptions& options);

  const WorldOptions& options() const { return options_; }
  const Topology& topology() const { return *healthy_.topology; }
  /// With the routes of the healthy fabric, and with the slots that sprayed packets are now dealt
  /// to.
  const Fabric& healthy() const { return healthy_; }
  const Fabric& routed() const { return routed_; }
  Balance balance() const { return balance_; }
  /// Whether frames may leave the ways that the weights give them.
  bool dodges_queues() const {
    return balance_ == Balance::adaptive && options_.network.model == ModelKind::frame;
  }
  /// Hashes over the routes in force, whatever their weights.
  const Router& router() const { return router_; }
  const Transport& transport() const { return transport_; }
  const FaultState& faults() const { return faults_; }
  const FabricResources& resources() const;
  /// Whether the port at which an arc arrives has counters.
  bool has_counters_at(ArcId arc) const {
    return options_.counts_at_switches || topology().is_endpoint(topology().head(arc));
  }
  /// The share of frames that arrive corrupt, through faults or on the healthy link.
  double corruption_rate(ArcId arc) const {
    return either(background_loss_rates_[arc], faults_.arc(arc).loss_rate);
  }

  /// How many of a flow's packets survive an arc. Corrupt frames are counted where they arrive.
  std::uint32_t cross(ArcId arc, const FlowKey& key, std::uint32_t packet_count, Random& random);
  /// How many of those that arrived over an arc its far end then forwards or takes in.
  std::uint32_t pass(ArcId arc, const FlowKey& key, std::uint32_t packet_count, Random& random);

  Readings readings;

 private:
  friend class World;
  void avoid(std::span<const LinkId> links);
  /// Lets the weights follow the faults in force. Returns whether they have changed.
  bool reweigh();

  WorldOptions options_;
  Fabric healthy_;
  Balance balance_;
  Fabric converged_;
  ArcShares shares_;
  Fabric routed_;
  Router router_;
  Transport transport_;
  FaultState faults_;
  std::vector<double> background_loss_rates_;
  /// Made on first use: probes need none.
  mutable std::optional<FabricResources> resources_;
};

}  // namespace fabricscope
