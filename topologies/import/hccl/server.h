#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "topologies/import/hccl/fields.h"

namespace fabricscope::hccl {

struct Edge {
  /// Its position in edge_list, for messages.
  std::uint32_t index = 0;
  /// The net_layer of this edge and of its repeats. HCCL ignores it, and newer files have none.
  std::bitset<max_layer + 1> stated_layers;
  std::uint32_t topo_instance = 0;
  std::uint32_t local_a = 0;
  /// Absent for PEER2NET.
  std::optional<std::uint32_t> local_b;
  Ports a_ports;
  Ports b_ports;
  /// Sorted and distinct.
  std::vector<std::string> protocols;
  std::string position;
  std::string topo_type;

  bool carries(std::string_view protocol) const;
  /// The ports of one of its ends.
  const Ports& ports_at(std::uint32_t local_id) const {
    return local_id == local_a ? a_ports : b_ports;
  }
};

/// An HCCL topology file: the wiring of one server.
struct Server {
  std::string file_name;
  std::string hardware_type;
  /// Ascending.
  std::vector<std::uint32_t> local_ids;
  std::vector<Edge> edges;

  bool has_peer(std::uint32_t local_id) const;
  /// `FILE: edge_list[3]`.
  std::string place(const Edge& edge) const;
};

/// Drops repeated edges, and warns of that and of all that HCCL would refuse. Throws InputError.
Server read_server(const JsonValue& json);

}  // namespace fabricscope::hccl
