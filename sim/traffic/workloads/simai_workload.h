#pragma once

#include "model/io/files.h"
#include "sim/traffic/library/scheduler.h"

namespace fabricscope {

/// Whether a text begins with a word in capitals, as SimAI's and AICB's workloads do.
bool is_simai_workload(const TextFile& file);

/// One iteration, on the first of `ranks`, or on all that fit where the file gives no count of
/// GPUs. Throws InputError.
TrafficProgram read_simai_workload(const TextFile& file, std::span<const NodeId> ranks,
                                   OperationScheduler& scheduler);

}  // namespace fabricscope
