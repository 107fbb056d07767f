#pragma once

#include <memory>

#include "sim/engine/engine.h"
#include "sim/world/fabric_state.h"
#include "sim/world/network_model.h"

namespace fabricscope {

/// Frames through queues, under the state's transport. It keeps its own calendar, and yields to the
/// engine only when a client or a fault must act. Both arguments must outlive it.
std::unique_ptr<NetworkModel> make_frame_model(Engine& engine, FabricState& state);

}  // namespace fabricscope
