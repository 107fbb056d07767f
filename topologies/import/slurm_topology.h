#pragma once

#include "model/graph/topology.h"
#include "model/io/files.h"

namespace fabricscope {

bool is_slurm_topology(const TextFile& file);

/// Reads the switch tree of Slurm's topology.conf. A node below several switches has an adapter on
/// each.
Topology read_slurm_topology(const TextFile& file);

}  // namespace fabricscope
