#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/graph/topology.h"
#include "topologies/generators/switch_tree.h"

namespace fabricscope {

/// How a graph's switches are made from physical ones of its radix. Both the price and the wiring
/// of `switches=physical` follow it. Scale-up switches come with the servers, and are left out.
struct SwitchPlan {
  /// A switch with more ports than the radix, and the non-blocking Clos network that it takes.
  struct Clos {
    NodeId node = 0;
    std::uint32_t port_count = 0;
    /// Of its fastest port, and of all cables inside.
    double rate_gbps = 0;
    generators::SwitchTree tree;
    /// The port of the tree that each of its links takes, by the arc that leaves it.
    std::vector<std::pair<ArcId, std::uint32_t>> ports;
  };
  /// One physical switch. Only the small switches of a HammingMesh share one.
  struct Box {
    std::vector<NodeId> nodes;
    double rate_gbps = 0;
  };

  std::uint32_t radix = 0;
  std::vector<Clos> networks;
  std::vector<Box> boxes;
};

/// `cables` is the result of cables_by_link.
SwitchPlan plan_switches(const Topology& topology, std::span<const std::uint32_t> cables);

}  // namespace fabricscope
