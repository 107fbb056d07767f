#pragma once

#include "model/graph/topology.h"
#include "model/io/files.h"

namespace fabricscope {

/// Reads the topology text of the ns-3 based simulators HPCC (3 header fields) and SimAI (6).
Topology read_ns3_text(const TextFile& file);

}  // namespace fabricscope
