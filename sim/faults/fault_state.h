#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "model/routing/router.h"
#include "sim/faults/fault.h"

namespace fabricscope {

/// The combined effect of the faults in force: losses and pauses are independent, delays add up,
/// and degradations multiply.
class FaultState {
 public:
  /// The seed picks the 5-tuples that blackholes swallow.
  FaultState(const Topology& topology, std::uint64_t seed);

  /// Puts a fault in force or out of it. It must stay where it is meanwhile. Returns the links
  /// whose conditions, or those of whose ends, may have changed.
  std::vector<LinkId> set(const Fault& fault, bool is_in_force);

  const ArcCondition& arc(ArcId id) const { return is_impaired(id) ? arcs_[id] : healthy_arc; }
  const NodeCondition& node(NodeId id) const { return nodes_[id]; }
  /// In either direction.
  bool is_down(LinkId link) const {
    return arcs_[forward_arc(link)].down || arcs_[backward_arc(link)].down;
  }
  /// The arcs that are not healthy, or that lead to a node that is not.
  const std::set<ArcId>& impaired_arcs() const { return impaired_; }
  bool is_impaired(ArcId id) const { return is_impaired_[id]; }

  /// The share of the frames for `dst` that are lost on an arc or in the node that it leads to.
  double loss_rate(ArcId id, NodeId dst) const;
  /// The part of that which hits all frames alike: an endpoint that forwards tells them apart.
  double common_loss_rate(ArcId id) const;
  /// The share of the link's rate that is left for frames that arrive, after the common loss.
  double capacity_fraction(ArcId id) const;
  /// Whether some flows fare worse on an arc than others.
  bool picks_flows(ArcId id) const;
  /// Whether a blackhole takes this flow's packets on an arc or in the node that it leads to.
  bool swallows(ArcId id, const FlowKey& key) const;

 private:
  static constexpr ArcCondition healthy_arc{};

  void update_link(LinkId link);
  bool has_blackhole(ArcId id) const;

  const Topology& topology_;
  std::uint64_t seed_;
  /// Those in force, in the order in which they began.
  std::map<LinkId, std::vector<const Fault*>> on_links_;
  std::map<NodeId, std::vector<const Fault*>> on_nodes_;
  std::vector<ArcCondition> arcs_;
  std::vector<NodeCondition> nodes_;
  std::set<ArcId> impaired_;
  /// The same by arc. Unlike the conditions, it fits in the cache.
  std::vector<bool> is_impaired_;
};

/// Whether a fault is there before anything else happens, so that the routes know of it already.
inline bool is_there_from_start(const Fault& fault) {
  return fault.start == Duration::zero() && !fault.rhythm();
}

/// The links that such faults take down, ascending.
std::vector<LinkId> failed_from_start(std::span<const Fault> faults, const Topology& topology);

}  // namespace fabricscope
