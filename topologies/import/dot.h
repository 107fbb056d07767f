#pragma once

#include "model/graph/topology.h"
#include "model/io/files.h"

namespace fabricscope {

bool is_dot(const TextFile& file);

/// Reads a Graphviz cabling plan, such as PTM's or our own export. Management cables stay in the
/// graph, but no route crosses them. Guessed roles are logged.
Topology read_dot(const TextFile& file);

}  // namespace fabricscope
