#pragma once

#include <string>

#include "model/graph/topology.h"

namespace fabricscope {

/// A Graphviz cabling plan with PTM's port syntax. Its attributes are the keys of a topology file,
/// so it reloads without loss.
std::string dot_text(const Topology& topology);

}  // namespace fabricscope
