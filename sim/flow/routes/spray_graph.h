#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/routing/path_space.h"
#include "sim/flow/routes/way_summary.h"
#include "sim/world/share.h"

namespace fabricscope::sharing {

/// The forwarding slots towards one destination in one plane, explored as sources ask for them and
/// shared by all of them. Slots lead to lower vertices, and the destination is vertex 0.
class SprayGraph {
 public:
  using VertexId = std::uint32_t;
  struct Slot {
    ArcId arc;
    VertexId to;
  };

  /// Without `summarises`, all ways have an empty summary, which saves half the time.
  SprayGraph(Fabric fabric, PlaneId plane, std::span<const ArcFacts> facts, bool summarises);

  std::optional<NodeId> destination() const {
    return vertices_.empty() ? std::nullopt : std::optional(vertices_.front().place);
  }
  /// Changes the destination. What waits for the old one reaches the tally by the next push.
  void aim_at(NodeId destination, ResourceTally& per_arc);
  /// Nothing where the node has no route.
  std::optional<VertexId> vertex_of(NodeId node) {
    return vertex_ids_[node] != unvisited ? vertex_ids_[node] : explore(node);
  }

  const WaySummary& ways(VertexId id) const { return vertices_[id].ways; }
  std::span<const Slot> slots(VertexId id) const {
    return {slots_.data() + vertices_[id].first_slot, vertices_[id].slot_count};
  }

  /// Puts an amount at a vertex, to wait for the next push.
  void inject(VertexId id, double amount);
  /// The same for an amount that keeps to the path of a hash.
  void inject_hashed(VertexId id, std::uint64_t hash, double amount) {
    walkers_.push_back({hash, amount, id});
  }
  /// Moves all that waits to the destination, split evenly over the slots of each vertex.
  void push(ResourceTally& per_arc);

 private:
  static constexpr VertexId unvisited = UINT32_MAX;

  struct Vertex {
    Place place = 0;
    std::uint32_t first_slot = 0;
    std::uint32_t slot_count = 0;
    WaySummary ways;
  };
  struct Visit {
    Vertex vertex;
    std::uint32_t done_count = 0;
  };
  struct Walker {
    std::uint64_t hash;
    double amount;
    VertexId at;
  };

  std::optional<VertexId> explore(NodeId node);
  void push_hashed(ResourceTally& per_arc);
  std::optional<NodeId> gateway_of(NodeId endpoint) const;
  bool swap_last_hop(NodeId destination, ResourceTally& per_arc);
  void push_last_hop(ResourceTally& per_arc);
  void hold(VertexId id, double amount);
  bool begin_visit(Place place);
  void add_vertex(const Vertex& vertex);

  Fabric fabric_;
  PlaneId plane_;
  std::span<const ArcFacts> facts_;
  bool summarises_;
  /// The one switch through which all shortest paths reach the destination, if there is one. It is
  /// vertex 1, and the graph up to it serves every endpoint behind it.
  std::optional<NodeId> gateway_;
  /// All that was injected for the destination since the last push.
  double injected_ = 0;
  std::vector<VertexId> vertex_ids_;
  std::vector<Vertex> vertices_;
  std::vector<Slot> slots_;
  std::vector<double> amounts_;
  /// A bit for each vertex with an amount.
  std::vector<std::uint64_t> waiting_;
  std::vector<Walker> walkers_;
  std::vector<Visit> visits_;
  std::vector<ArcId> next_arcs_;
};

}  // namespace fabricscope::sharing
