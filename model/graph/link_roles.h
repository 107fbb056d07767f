#pragma once

#include <string_view>

#include "model/graph/topology.h"

namespace fabricscope {

inline bool is_scale_up(const Link& link) { return link.role == "scale-up"; }

/// Links on a board and scale-up networks come with the accelerators.
inline bool is_bought(std::string_view role) { return role != "board" && role != "scale-up"; }

/// Those links, and HCCL's inside a server, have no cable for an operator to change.
inline bool is_built_in(std::string_view role) {
  return !is_bought(role) || role.starts_with("layer0-");
}

}  // namespace fabricscope
