#pragma once

#include <map>
#include <string>

#include "model/graph/topology.h"
#include "topologies/import/hccl/site.h"

namespace fabricscope::hccl {

/// What tells one HCCL fabric from another.
struct FabricKey {
  std::uint32_t layer = 0;
  std::string instance;
  /// A plane id, or the topo instance id where the topology file alone decides.
  std::string plane;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 trips over the generated comparison
  friend auto operator<=>(const FabricKey&, const FabricKey&) = default;
};

/// Turns wires into a Topology that keeps the files' fields as attributes. It assigns planes so
/// that shortest paths are exactly HCCL's paths: every direct link, and every peer-fabric-peer path
/// between port groups of equal size.
class GraphBuilder {
 public:
  explicit GraphBuilder(const Server& server) : server_(server) {}

  void reserve_links(std::size_t count) { data_.links.reserve(count); }
  /// All peers come before the first fabric.
  void add_peer(const Rank& rank);
  /// Gives each plane its HCCL id, which counts the planes of its instance, with links or not.
  void number_planes(const Level& level);
  void add_direct_link(const Wire& wire);
  /// Links of different `kind` form no path.
  void add_fabric_link(const Wire& wire, const FabricKey& key, std::string_view kind = {});
  /// Warns of port groups that have no path because their sizes differ.
  Topology finish(const std::string& file_name, Warnings& warnings);

 private:
  struct Fabric {
    std::uint32_t id_in_instance = 0;
    /// Its position among all fabrics, as they were first met.
    std::uint32_t order = 0;
    std::vector<LinkId> links;
    std::uint32_t unused_link_count = 0;
    /// A link on a path for each size of port group.
    std::map<std::size_t, LinkId> links_by_size;
  };

  Fabric& fabric(const FabricKey& key);
  Link& add_link(const Wire& wire, const std::string& plane);
  void add_fabric_node(const FabricKey& key, const Fabric& fabric, std::size_t number);

  const Server& server_;
  TopologyData data_;
  std::map<FabricKey, Fabric> fabrics_;
  std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> fabric_counts_;
  std::map<std::pair<std::uint32_t, std::string>, PlaneId> planes_;
};

}  // namespace fabricscope::hccl
