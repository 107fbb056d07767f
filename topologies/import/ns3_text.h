#pragma once

#include "model/io/files.h"
#include "model/topology.h"

namespace fabricscope {

/// Reads the topology text of the ns-3 based simulators HPCC (3 header fields) and SimAI (6).
Topology read_ns3_text(const TextFile& file);

}  // namespace fabricscope
