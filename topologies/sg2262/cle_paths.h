#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/routing/path_space.h"
#include "topologies/sg2262/cle.h"
#include "topologies/sg2262/switch_networks.h"

namespace fabricscope::sg2262 {

/// Routes that read each chip's CLE, and switches that forward by the target's MAC id.
class ClePaths final : public PathSpace, public std::enable_shared_from_this<ClePaths> {
 public:
  /// Only dynamic set-up and networks of switches see the failed links. Throws InputError for
  /// impossible wiring.
  explicit ClePaths(std::shared_ptr<const Topology> topology, std::span<const LinkId> failed = {});

  /// Throws InputError unless every frame arrives: tables that a user wrote may loop or dead-end.
  void check_routes() const;

  void next_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const override;
  std::shared_ptr<const PathSpace> without(std::span<const LinkId> failed) const override;
  bool sender_picks_links() const override { return !wiring_.settings().aggregates; }
  bool has_fixed_tables() const override { return !wiring_.settings().dynamic; }
  bool can_be_traced() const override { return false; }
  std::vector<InnerLink> inner_links() const override;
  std::vector<std::string> caveats() const override;
  std::string reason_for(ArcId arc, Place at, NodeId dst, PlaneId plane) const override;

  const Wiring& wiring() const { return wiring_; }
  const Cle& cle(NodeId chip) const { return cles_[chip]; }
  const ChipView& view(NodeId chip) const { return views_[chip]; }
  /// The chip that L2_SW_CAP_PORT names.
  std::optional<NodeId> relay_of(NodeId chip) const;
  PlaneId plane_count() const { return wiring_.settings().dmap ? 2 : 1; }

 private:
  enum class Fate : std::uint8_t { unknown, visiting, arrives, lost };
  /// An L1 switch, as entered from the chips whose L2_SW_CAP_PORT names one relay.
  struct RelayPlace {
    NodeId l1_switch;
    NodeId relay;
  };

  void add_relay_places();
  NodeId node_at(Place place) const;

  void programmed_arcs(Place at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const;
  void switch_arcs(NodeId at, const Chip& target, PlaneId plane, std::vector<ArcId>& arcs) const;
  /// Where an L1 switch that no chip has just handed the frame to takes it, for another cluster.
  std::optional<NodeId> relay_for(std::uint32_t cluster, const Chip& target) const;
  /// Fills the empty `arcs` with the working ways from a switch to a chip, and says whether there
  /// are any.
  bool add_links(NodeId at, NodeId chip, PlaneId plane, std::vector<ArcId>& arcs) const;
  /// Whether some way from `at` reaches `dst`. `fates` remembers the answers for that target.
  bool arrives(Place at, NodeId dst, PlaneId plane, std::vector<Fate>& fates) const;

  std::shared_ptr<const Topology> topology_;
  Wiring wiring_;
  bool degraded_;
  std::vector<ChipView> views_;
  std::vector<Cle> cles_;
  std::optional<SwitchNetworks> networks_;
  /// The places that follow the nodes' own.
  std::vector<RelayPlace> relay_places_;
  /// By target and plane, once failures may have left dead ends.
  mutable std::vector<std::vector<Fate>> fates_;
};

}  // namespace fabricscope::sg2262
