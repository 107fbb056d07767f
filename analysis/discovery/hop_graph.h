#pragma once

#include <vector>

#include "analysis/discovery/node_partition.h"

namespace fabricscope::discovery {

/// A step from one node to the next that two neighbouring hops of some trace show.
struct SeenArc {
  Alias tail = none;
  Alias head = none;
  /// What the head answered from.
  Alias address = none;
  std::uint32_t flow_count = 0;
  /// Of the flows that took this step, the one that took it earliest, and at which hop.
  std::uint32_t flow = 0;
  std::uint32_t position = none;
};

/// The directed graph that the traces show, between the nodes of a partition.
class HopGraph {
 public:
  HopGraph(const Survey& survey, const NodePartition& nodes);

  /// Sorted by tail, head and address.
  std::span<const SeenArc> arcs() const { return arcs_; }
  std::span<const SeenArc> from(Alias tail) const;
  /// One arc for each address that the head answered from.
  std::span<const SeenArc> between(Alias tail, Alias head) const;
  /// The index of the arc that led to a hop; none next to a silent one.
  std::uint32_t arc_at(const TracedFlow& flow, std::size_t position) const {
    return arc_at_hop_[flow.first_hop + position];
  }

 private:
  std::vector<SeenArc> arcs_;
  std::vector<std::uint32_t> arc_at_hop_;
};

/// Whether the choice among seemingly parallel cables into the last switch never changes with the
/// source port. They are then no such thing: a router that answers from the port by which its
/// answer leaves makes all the switches before it look like one.
bool parallel_arcs_ignore_ports(const Survey& survey, const HopGraph& graph);

}  // namespace fabricscope::discovery
