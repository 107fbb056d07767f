#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "topologies/import/hccl/fields.h"

namespace fabricscope::hccl {

struct Edge {
  std::uint32_t layer = 0;
  std::uint32_t topo_instance = 0;
  std::uint32_t local_a = 0;
  /// Absent for PEER2NET.
  std::optional<std::uint32_t> local_b;
  Ports a_ports;
  Ports b_ports;
  std::string protocols;
  std::string position;
  std::string topo_type;
};

/// An HCCL topology file: the wiring of one server.
struct Server {
  std::string file_name;
  /// Ascending.
  std::vector<std::uint32_t> local_ids;
  std::vector<Edge> edges;

  bool has_peer(std::uint32_t local_id) const;
};

/// Drops repeated edges with a warning.
Server read_server(const JsonValue& json);

}  // namespace fabricscope::hccl
