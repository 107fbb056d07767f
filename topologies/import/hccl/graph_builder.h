#pragma once

#include <map>
#include <string>
#include <tuple>

#include "model/graph/topology.h"
#include "topologies/import/hccl/server.h"

namespace fabricscope::hccl {

/// A peer's side of a link.
struct PeerEnd {
  NodeId node = 0;
  Ports ports;
  Address address;
};

/// What tells one HCCL fabric from another.
struct FabricKey {
  std::uint32_t layer = 0;
  std::string instance;
  /// A plane id, or the topo instance id where the topology file alone decides.
  std::string plane;

  bool operator<(const FabricKey& other) const {
    return std::tie(layer, instance, plane) < std::tie(other.layer, other.instance, other.plane);
  }
};

/// Assigns planes so that shortest paths are exactly HCCL's paths: every direct link, and every
/// peer-fabric-peer path between port groups of equal size.
class GraphBuilder {
 public:
  /// All peers come before the first fabric.
  NodeId add_peer(std::uint32_t rank, const std::string& server, std::string device);
  NodeId fabric(const FabricKey& key);
  void add_direct_link(const Edge& edge, const PeerEnd& a, const PeerEnd& b);
  void add_fabric_link(const Edge& edge, const PeerEnd& peer, const FabricKey& key);
  /// Warns of port groups that have no path because their sizes differ.
  Topology finish(const std::string& file_name);

 private:
  Link& add_link(const Edge& edge, const PeerEnd& a, NodeId b, const std::string& plane);

  TopologyData data_;
  std::map<FabricKey, NodeId> fabrics_;
  std::map<std::tuple<std::uint32_t, std::string>, PlaneId> planes_;
};

}  // namespace fabricscope::hccl
