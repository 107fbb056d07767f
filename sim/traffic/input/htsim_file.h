#pragma once

#include "model/io/files.h"
#include "sim/traffic/input/flow_file.h"
#include "sim/traffic/program.h"

namespace fabricscope {

/// Whether text starts as an htsim connection matrix (.cm) does.
bool is_htsim_matrix(std::string_view text);

/// Node i of the file is rank i. A flow's tag is the index of the first message on its
/// connection. Throws InputError, also where the unit of `start` is in doubt.
FlowList read_htsim_matrix(const TextFile& file, std::span<const NodeId> ranks,
                           std::optional<StartUnit> unit);

}  // namespace fabricscope
