#pragma once

#include "model/io/files.h"
#include "model/topology.h"

namespace fabricscope {

/// Reads a Graphviz cabling plan, such as PTM's or our own export. Management cables stay in the
/// graph, but no route crosses them. Guessed roles are logged.
Topology read_dot(const TextFile& file);

}  // namespace fabricscope
