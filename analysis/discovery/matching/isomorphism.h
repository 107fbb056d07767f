#pragma once

#include <optional>

#include "analysis/discovery/matching/wiring_graph.h"

namespace fabricscope::discovery {

/// A map that keeps all colours and every wire with its count, if there is one.
std::optional<NodeMap> find_isomorphism(const WiringGraph& from, const WiringGraph& to);

}  // namespace fabricscope::discovery
