#pragma once

#include "model/graph/topology.h"
#include "model/io/files.h"

namespace fabricscope {

bool is_ns3_text(const TextFile& file);

/// Reads the topology text of the ns-3 based simulators HPCC, ns3-datacenter and SimAI.
Topology read_ns3_text(const TextFile& file);

}  // namespace fabricscope
