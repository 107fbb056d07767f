#pragma once

#include <map>
#include <set>
#include <span>
#include <utility>

#include "model/routing/balance.h"
#include "sim/faults/fault_state.h"
#include "sim/world/port_counters.h"
#include "sim/world/resources.h"
#include "sim/world/world_options.h"

namespace fabricscope {

/// What has been measured in the fabric, and not yet taken away by a reader.
struct Readings {
  PortCounters counters;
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
    return either(wires_[arc].background_loss_rate, faults_.arc(arc).loss_rate);
  }

  /// How many of a flow's packets survive an arc. Corrupt frames are counted where they arrive.
  std::uint32_t cross(ArcId arc, const FlowKey& key, std::uint32_t packet_count, Random& random) {
    if (faults_.is_impaired(arc) && (faults_.arc(arc).down || faults_.swallows(arc, key))) return 0;
    const std::uint32_t corrupt_count = random.binomial(packet_count, corruption_rate(arc));
    if (corrupt_count > 0) count_corrupt(arc, corrupt_count);
    wires_[arc].probe_frame_count += packet_count - corrupt_count;
    return packet_count - corrupt_count;
  }
  /// How many of those that arrived over an arc its far end then forwards or takes in.
  std::uint32_t pass(ArcId arc, const FlowKey& key, std::uint32_t packet_count, Random& random) {
    return packet_count - (faults_.is_impaired(arc) ? drop(arc, key, packet_count, random) : 0);
  }
  /// The time from a frame's first bit leaving to its last arriving, with what faults add.
  double crossing_ns(ArcId arc, double bits) const {
    const ArcCondition& condition = faults_.arc(arc);
    return wires_[arc].latency_ns + condition.extra_delay_ns +
           bits / (wires_[arc].rate_gbps * condition.rate_fraction);
  }
  /// Starts to fetch what crossing an arc will need.
  void prefetch(ArcId arc) const { __builtin_prefetch(&wires_[arc]); }
  /// The probes and traces that have arrived whole over an arc since the last call.
  std::uint64_t take_probe_frames(ArcId arc) {
    return std::exchange(wires_[arc].probe_frame_count, 0);
  }

  Readings readings;

 private:
  friend class World;
  /// All that a probe touches of a healthy arc. The links themselves are too large for the cache.
  struct alignas(32) Wire {
    double latency_ns = 0;
    double rate_gbps = 0;
    double background_loss_rate = 0;
    std::uint64_t probe_frame_count = 0;
  };

  void count_corrupt(ArcId arc, std::uint32_t count);
  /// How many of them the node at an arc's end drops.
  std::uint32_t drop(ArcId arc, const FlowKey& key, std::uint32_t packet_count, Random& random);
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
  std::vector<Wire> wires_;
  /// Made on first use: probes need none.
  mutable std::optional<FabricResources> resources_;
};

}  // namespace fabricscope
