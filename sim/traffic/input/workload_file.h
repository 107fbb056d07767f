#pragma once

#include "model/io/json_reader.h"
#include "sim/traffic/patterns/algorithm_choice.h"
#include "sim/traffic/program.h"

namespace fabricscope {

/// Reads a workload and places it on the first of `ranks`. Throws InputError.
TrafficProgram read_workload(const JsonValue& json, std::span<const NodeId> ranks,
                             OperationScheduler& scheduler, std::uint64_t seed);

}  // namespace fabricscope
