#pragma once

#include "hw/host/machine.h"

namespace fabricscope::hw {

/// Opens a NIC as an agent does, and sends a packet to its own address. Returns whether that came
/// back. Throws with the step that failed.
bool send_to_self(const Machine& machine, TransportKind kind, const Device& device,
                  PeerSpec marking);

}  // namespace fabricscope::hw
