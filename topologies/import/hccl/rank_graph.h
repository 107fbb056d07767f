#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope::hccl {

/// The ranks whose links in a NetInstance have one `topo_instance_id`, such as a row of a mesh.
struct TopoInstance {
  std::uint32_t id = 0;
  std::string topo_type;
  /// Ascending.
  std::vector<NodeId> ranks;
};

/// The ranks that have the same `net_instance_id` on a layer. Its size is their number.
struct NetInstance {
  std::uint32_t layer = 0;
  /// Empty in a topology file alone.
  std::string id;
  std::string net_type;
  /// All three are ascending.
  std::vector<NodeId> ranks;
  std::vector<NodeId> fabrics;
  std::vector<TopoInstance> topo_instances;
};

/// One end of a path.
struct Interface {
  /// Empty over PCIe, and in a topology file alone.
  Address address;
  std::vector<std::string> ports;
  /// DEVICE or HOST.
  std::string position;
};

struct RankPath {
  std::uint32_t layer = 0;
  /// One direct link or detour, or two links that meet at a fabric.
  std::vector<LinkId> links;
  std::optional<NodeId> fabric;
  /// The idle NPU that a detour passes.
  std::optional<std::uint32_t> via_local_id;
  /// Those that all its links carry.
  std::vector<std::string> protocols;
  /// BOTH, or on a detour SEND_ONLY or RECV_ONLY, as the source sees it.
  std::string direction;
  std::uint32_t hop_count = 1;
  Interface source;
  Interface target;
};

/// HCCL's view of a fabric: layers, their instances, and the paths on each. It needs only the
/// topology's attributes, so an exported fabric gives the same answers.
class RankGraph {
 public:
  /// Throws InputError for a fabric that was not read from HCCL's files.
  explicit RankGraph(std::shared_ptr<const Topology> topology);

  const Topology& topology() const { return *topology_; }
  /// Ascending.
  std::vector<std::uint32_t> layers() const;
  /// In the order of their first ranks.
  std::span<const NetInstance> instances(std::uint32_t layer) const;
  /// Null where the rank is not on that layer.
  const NetInstance* instance_of(NodeId rank, std::uint32_t layer) const;
  /// Direct links and detours first, then the ways through each fabric. None between a rank and
  /// itself, or between instances.
  std::vector<RankPath> paths(std::uint32_t layer, NodeId src, NodeId dst) const;

 private:
  struct Layer {
    std::vector<NetInstance> instances;
    std::map<NodeId, std::size_t> instance_of_rank;
  };

  void add_layer(std::uint32_t number);
  RankPath path_over(std::uint32_t layer, ArcId first, ArcId last) const;

  std::shared_ptr<const Topology> topology_;
  std::map<std::uint32_t, Layer> layers_;
};

}  // namespace fabricscope::hccl
