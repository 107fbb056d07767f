#pragma once

#include "sim/traffic/library/server_map.h"
#include "sim/traffic/patterns/pattern.h"

namespace fabricscope::nccl {

/// A group of ranks, as far as NCCL's choices and costs depend on it.
struct Shape {
  double rank_count = 0;
  double server_count = 0;
  /// The NICs that every server has among these ranks. A ring or a tree runs over each.
  double nic_count = 0;
  /// The slowest, in payload bytes per nanosecond; 0 where there is none.
  double nic_rate = 0;
  double local_rate = 0;
};

Shape shape_of(const ServerRanks& servers, const ServerMap& map);

/// Whether an operation's channels are trees.
inline bool is_tree(const Operation& operation) {
  return operation.algorithm == Algorithm::tree || operation.algorithm == Algorithm::rail_tree;
}

/// All that an operation sends, as one flow for each connection. NCCL pipelines chunks through its
/// rings and trees, so that all connections work at once.
std::vector<Flow> connections_of(const Operation& operation, std::span<const NodeId> ranks,
                                 const ServerMap& map, const Topology& topology, bool has_pxn);

/// What connections ask of the busiest host.
struct Demand {
  /// In one direction of one NIC, and of one accelerator's scale-up links.
  double nic_bytes = 0;
  double local_bytes = 0;
  /// The connections of one rank that cross the network.
  double peer_count = 0;
  /// The time of a small message: the mean between servers, within one, and the longest of all.
  double network_latency_ns = 0;
  double local_latency_ns = 0;
  double longest_latency_ns = 0;
};

/// Leaves the latencies at 0.
Demand demand_of(std::span<const Flow> connections, const ServerMap& map);

}  // namespace fabricscope::nccl
