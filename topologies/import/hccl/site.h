#pragma once

#include <array>
#include <optional>
#include <vector>

#include "topologies/import/hccl/rank_table.h"
#include "topologies/import/hccl/server.h"

namespace fabricscope::hccl {

/// A peer's side of a link.
struct PeerEnd {
  NodeId node = 0;
  Ports ports;
  /// Null over PCIe, and in a topology file alone.
  const RankAddress* address = nullptr;
};

/// A link as HCCL's rules give it. It points into the two files.
struct Wire {
  const Edge* edge = nullptr;
  std::uint32_t layer = 0;
  PeerEnd a;
  /// Absent where the far end is a fabric.
  std::optional<PeerEnd> b;
  /// False for a link of HCCL's graph that none of its paths takes.
  bool is_on_path = true;
  /// Whether another link has the same addresses and as many ports, so that no trace tells which
  /// of them it took.
  bool has_twin = false;
  /// On a detour, which `a` sends over and `b` receives from: the edge after `edge`.
  const Edge* second_edge = nullptr;
};

/// The edges at each local id, in the file's order.
using EdgesByPeer = std::array<std::vector<const Edge*>, spare_local_id + 1>;
/// The rank at each local id, where there is one.
using Seats = std::array<const Rank*, spare_local_id + 1>;

/// One layer-0 instance: the topology file, with ranks in the places of its peers.
struct Site {
  const RankTable& table;
  const Server& server;
  const EdgesByPeer& edges;
  const Seats& seats;
  Warnings& warnings;

  /// Ranks are the graph's first nodes.
  NodeId node(std::uint32_t local_id) const {
    return static_cast<NodeId>(seats[local_id] - table.ranks.data());
  }

  /// One port of a seated rank, with the first layer-0 address that holds it.
  std::optional<PeerEnd> end_at(std::uint32_t local_id, const std::string& port) const {
    for (const RankAddress& address : seats[local_id]->level(0)->addresses)
      if (holds(address.ports, port)) return PeerEnd{node(local_id), {port}, &address};
    return std::nullopt;
  }

  std::vector<const Edge*> edges_between(std::uint32_t first, std::uint32_t second) const {
    std::vector<const Edge*> found;
    for (const Edge* edge : edges[first])
      if (edge->local_b && (edge->local_a == first ? *edge->local_b : edge->local_a) == second)
        found.push_back(edge);
    return found;
  }
};

/// The NPUs of a layer-0 instance stand in rows of this many, in the order of their local ids.
inline constexpr std::uint32_t row_length = 8;

}  // namespace fabricscope::hccl
