#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/graph/topology.h"
#include "model/io/files.h"

namespace fabricscope {

/// One row of a ping list: a round trip with no paths.
struct Ping {
  NodeId src = 0;
  NodeId dst = 0;
  /// Both or neither. The reply's port is the request's unless the list gives one.
  std::optional<SourcePort> sport;
  std::optional<SourcePort> reply_sport;
  std::uint64_t line = 0;
};

/// Reads the columns `src` and `dst`, which hold names or addresses of endpoints, and optionally
/// `sport` and `reply_sport`. Throws InputError.
std::vector<Ping> read_ping_list(const TextFile& file, const Topology& topology);

}  // namespace fabricscope
