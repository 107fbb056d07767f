#pragma once

#include <fabricscope/fabricscope.h>

#pragma GCC visibility push(default)

namespace fabricscope::v1 {

/// The ranks of an instance whose links have one `topo_instance_id`, such as a row of a mesh.
struct TopoInstance {
  std::uint32_t id = 0;
  std::string topo_type;
  std::vector<std::string> ranks;
};

/// The ranks that have the same `net_instance_id` on a layer. On layer 0 that is a server.
struct NetInstance {
  std::string id;
  std::string net_type;
  std::vector<std::string> ranks;
  /// The switches that stand for its planes.
  std::vector<std::string> fabrics;
  std::vector<TopoInstance> topo_instances;
};

struct RankInterface {
  /// Empty over PCIe.
  std::string address;
  std::vector<std::string> ports;
  /// `DEVICE` or `HOST`.
  std::string position;
};

struct RankPath {
  /// One direct link or detour, or two links that meet at `fabric`.
  Path links;
  std::string fabric;
  /// The idle NPU that a detour passes.
  std::optional<std::uint32_t> via_local_id;
  std::vector<std::string> protocols;
  /// `BOTH`, or on a detour `SEND_ONLY` or `RECV_ONLY`.
  std::string direction;
  std::uint32_t hop_count = 0;
  RankInterface source;
  RankInterface target;
};

/// HCCL's view of a fabric, as `fabricscope topo layers` and `topo layer-paths` give it. Ranks are
/// named `rank0` and so on.
class RankGraph {
 public:
  /// Throws Error for a fabric that was not read from HCCL's files.
  explicit RankGraph(const Fabric& fabric);

  /// Ascending. Any other layer has no instances and no paths.
  std::vector<std::uint32_t> layers() const;
  std::vector<NetInstance> instances(std::uint32_t layer) const;
  /// Absent where the rank is not on that layer.
  std::optional<NetInstance> instance_of(const std::string& rank, std::uint32_t layer) const;
  std::vector<RankPath> paths(std::uint32_t layer, const std::string& src,
                              const std::string& dst) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace fabricscope::v1

#pragma GCC visibility pop
