#pragma once

#include <string>
#include <string_view>

#include "model/graph/topology.h"

namespace fabricscope::discovery {

/// An endpoint's server, or the endpoint itself if it has none.
inline const std::string& host_name(const Node& node) {
  return node.server.empty() ? node.name : node.server;
}

/// In lower case and without its domain: `GPU1.example.net` gives `gpu1`. An address stays whole.
std::string bare_name(std::string_view name);

}  // namespace fabricscope::discovery
