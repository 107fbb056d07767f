#pragma once

#include "model/io/files.h"
#include "sim/traffic/program.h"

namespace fabricscope {

/// Reads a CSV table (`src,dst,bytes,start_ns`) or an htsim connection matrix, told apart by their
/// content. Numbers in place of endpoint names are ranks. Throws InputError.
FlowList read_flow_file(const TextFile& file, const Topology& topology,
                        std::span<const NodeId> ranks);

}  // namespace fabricscope
