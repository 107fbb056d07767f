#pragma once

#include "model/io/files.h"
#include "sim/traffic/library/scheduler.h"
#include "sim/traffic/program.h"

namespace fabricscope {

/// Reads groups and phases, a model description or SimAI's text, and places the workload on the
/// first of `ranks`. Throws InputError.
TrafficProgram read_workload(const TextFile& file, std::span<const NodeId> ranks,
                             OperationScheduler& scheduler, std::uint64_t seed);

}  // namespace fabricscope
