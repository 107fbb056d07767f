#pragma once

#include <map>
#include <vector>

#include "model/routing/router.h"
#include "sim/faults/fault.h"

namespace fabricscope {

/// What the faults in force do to one link direction.
struct ArcCondition {
  bool down = false;
  bool has_blackhole = false;
  double loss_rate = 0;
  double extra_delay_ns = 0;
  double rate_fraction = 1;
  double pause_fraction = 0;

  /// The share of the link's rate that bulk traffic can use.
  double capacity_fraction() const { return down ? 0 : rate_fraction * (1 - pause_fraction); }
};

/// What the faults in force do to one node.
struct NodeCondition {
  bool agent_down = false;
  /// Of the packets that it forwards.
  double transit_loss_rate = 0;
  /// Of the packets addressed to it.
  double receive_loss_rate = 0;
  double host_wait_ns = 0;
};

/// The combined effect of the faults in force: losses and pauses are independent, delays add up,
/// and degradations multiply.
class FaultState {
 public:
  FaultState(const Topology& topology, std::uint64_t seed);

  /// `id` tells faults apart, and picks the 5-tuples of a blackhole and the times of bursts.
  void begin(std::uint64_t id, const Fault& fault);
  void end(std::uint64_t id);
  /// Sets the loss rate of each bursty link to the share of this span that its bursts cover.
  void cover_span(Duration start, Duration length);

  const ArcCondition& arc(ArcId id) const { return arcs_[id]; }
  const NodeCondition& node(NodeId id) const { return nodes_[id]; }
  /// Whether a blackhole takes this flow's packets on an arc or in the node that it leads to.
  bool swallows(ArcId id, const FlowKey& key) const;
  /// Ascending.
  std::vector<LinkId> failed_links() const;
  /// The arcs that a fault in force has changed, ascending.
  std::vector<ArcId> affected_arcs() const;

 private:
  struct ActiveFault {
    Fault fault;
    std::vector<ArcId> arcs;
    double loss_rate;
  };

  void clear();
  void apply_all();
  void apply(const ActiveFault& active);

  const Topology& topology_;
  std::uint64_t seed_;
  std::map<std::uint64_t, ActiveFault> active_;
  std::vector<ArcCondition> arcs_;
  std::vector<NodeCondition> nodes_;
};

/// The chance that at least one of two independent things happens.
constexpr double either(double first, double second) { return first + second - first * second; }

}  // namespace fabricscope
