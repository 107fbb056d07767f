#pragma once

#include "sim/traffic/library/scheduler.h"
#include "sim/traffic/workloads/model_description.h"

namespace fabricscope {

/// One training iteration, as a 1F1B pipeline whose gradients are reduced layer by layer during the
/// last backward pass, or one inference step. Ranks count through TP, then DP, then PP. Throws
/// InputError.
TrafficProgram model_iteration(const ModelDescription& model, std::span<const NodeId> ranks,
                               OperationScheduler& scheduler);

}  // namespace fabricscope
