#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"
#include "topologies/sg2262/chip.h"

namespace fabricscope::sg2262 {

inline constexpr std::string_view routing_kind = "cle";
inline constexpr std::string_view l2_role = "l2";

/// The `settings` of this kind of routing.
struct Settings {
  /// `mapping` is `dmap`: each die has a MAC id, and is a plane.
  bool dmap = false;
  /// `setup` is `dynamic`: tables come from a MAC id broadcast, which runs again after a failure.
  bool dynamic = false;
  /// `aggregation` is not `off`: ports that lead the same way are one channel, over which itlv
  /// deals.
  bool aggregates = true;
  std::optional<std::uint32_t> itlv_granularity;
  /// Each direction of the link between a chip's dies. Absent: ample.
  std::optional<double> d2d_gbps;
};

struct Chip {
  NodeId node = 0;
  std::uint32_t cluster = 0;
  /// Within the cluster.
  std::uint32_t index = 0;
  /// The arc that leaves each wired port.
  std::array<ArcId, port_count> arcs{};
  PortSet l1_ports;
  PortSet l2_ports;
};

struct ChipCluster {
  /// By index.
  std::vector<Chip> chips;
  /// Whether L1 is a switch, reached by itlv. Otherwise chips are wired directly, with a table.
  bool switched = false;
};

/// A topology read as SG2262 hardware. Every endpoint is a chip with the coordinates
/// [cluster, index] and ports named 0 to 7. Links of the role `l2` are L2, and all others L1.
class Wiring {
 public:
  /// Throws InputError for what the hardware cannot have. The topology must outlive this object.
  explicit Wiring(const Topology& topology);

  const Topology& topology() const { return topology_; }
  const Settings& settings() const { return settings_; }
  const MacLayout& mac_layout() const { return mac_layout_; }
  const std::vector<ChipCluster>& clusters() const { return clusters_; }
  const Chip& chip(NodeId endpoint) const {
    const auto [cluster, index] = places_[endpoint];
    return clusters_[cluster].chips[index];
  }
  /// The single-layer clos, whose chips need no knowledge of each other.
  bool is_flat() const { return !has_l2_ && clusters_.size() == 1 && clusters_.front().switched; }
  /// Whether some switches are linked to each other. Those act as one.
  bool has_switch_networks() const { return has_switch_networks_; }
  /// The cluster that an L1 switch serves; nothing for an L2 switch.
  std::optional<std::uint32_t> cluster_of_switch(NodeId id) const;
  NodeId neighbour(const Chip& chip, std::uint32_t port) const {
    return topology_.head(chip.arcs[port]);
  }
  PortSet ports_towards(const Chip& chip, NodeId neighbour) const;
  MacId mac_id(const Chip& chip, PlaneId plane = 0) const {
    return mac_layout_.id(chip.cluster, chip.index, settings_.dmap ? plane : 0);
  }

 private:
  void place_chips();
  void read_ports(Chip& chip);
  void check_l1(ChipCluster& cluster) const;
  void check_direct_link(const Chip& chip, std::uint32_t port) const;
  void place_switches();

  const Topology& topology_;
  Settings settings_;
  MacLayout mac_layout_;
  std::vector<ChipCluster> clusters_;
  /// By node: the cluster and the index.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> places_;
  bool has_l2_ = false;
  bool has_switch_networks_ = false;
};

}  // namespace fabricscope::sg2262
