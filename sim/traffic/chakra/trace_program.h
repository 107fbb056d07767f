#pragma once

#include "sim/traffic/chakra/trace_files.h"
#include "sim/traffic/library/scheduler.h"

namespace fabricscope::chakra {

/// Plays the traces on the first of `ranks`, of which there must be enough. A lone trace stands for
/// all ranks. Each rank's CPU and GPU do one thing at a time, and so does each group. Throws
/// InputError.
TrafficProgram trace_program(const TraceSet& set, std::span<const NodeId> ranks,
                             OperationScheduler& scheduler);

}  // namespace fabricscope::chakra
