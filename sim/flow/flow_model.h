#pragma once

#include <memory>

#include "sim/engine/engine.h"
#include "sim/world/fabric_state.h"
#include "sim/world/network_model.h"

namespace fabricscope {

/// Flows at max-min fair rates, with queues that follow from those rates at once. It has no memory,
/// so any stretch can stand for its repeats. Both arguments must outlive it.
std::unique_ptr<NetworkModel> make_flow_model(Engine& engine, FabricState& state);

}  // namespace fabricscope
