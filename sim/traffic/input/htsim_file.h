#pragma once

#include "model/io/files.h"
#include "sim/traffic/program.h"

namespace fabricscope {

/// Whether text starts as an htsim connection matrix (.cm) does.
bool is_htsim_matrix(std::string_view text);

/// Node i of the file is rank i, and start times are picoseconds. Throws InputError.
FlowList read_htsim_matrix(const TextFile& file, std::span<const NodeId> ranks);

}  // namespace fabricscope
