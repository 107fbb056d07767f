#pragma once

#include <span>
#include <vector>

#include "model/graph/topology.h"
#include "sim/world/flow.h"

namespace fabricscope {

/// Ranks by the server that holds them, in the order of the servers' first ranks.
using ServerRanks = std::vector<std::vector<NodeId>>;

/// A fabric as a collective library sees it from a host: which accelerators a scale-up network
/// joins, and which NIC each has. An endpoint without such a network is a server by itself.
class ServerMap {
 public:
  static constexpr std::uint32_t no_rail = UINT32_MAX;

  struct Seat {
    /// The first endpoint of its server, and of those that share its NIC.
    NodeId server = 0;
    NodeId nic = 0;
    /// The place of that NIC in its server.
    std::uint32_t rail = no_rail;
    /// Payload bytes per nanosecond at the line rate.
    double nic_rate = 0;
    double local_rate = 0;
  };

  explicit ServerMap(const Topology& topology);

  const Seat& operator[](NodeId endpoint) const { return seats_[endpoint]; }
  bool is_local(const Flow& flow) const {
    return seats_[flow.src].server == seats_[flow.dst].server;
  }
  /// Whether the NICs of some server hang on different switches.
  bool has_rails() const { return has_rails_; }

  ServerRanks by_server(std::span<const NodeId> ranks) const;
  /// The first of these ranks on each NIC.
  std::vector<NodeId> nic_heads(std::span<const NodeId> local_ranks) const;

  /// PXN: a flow to another rail first crosses its server, to the rank on the receiver's rail, and
  /// both parts move at once. Flows that then have the same ends and port become one.
  std::vector<Flow> along_rails(std::span<const Flow> flows, std::span<const NodeId> ranks) const;

 private:
  std::vector<Seat> seats_;
  bool has_rails_ = false;
};

}  // namespace fabricscope
