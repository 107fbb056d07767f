#pragma once

#include <string>

#include "model/graph/topology.h"

namespace fabricscope {

/// SimAI's topology text. Nodes are numbered endpoints first, then scale-up switches, then the
/// others. Warns of what the format cannot say.
std::string simai_text(const Topology& topology);

}  // namespace fabricscope
