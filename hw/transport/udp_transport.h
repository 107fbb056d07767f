#pragma once

#include "hw/transport/transport.h"

namespace fabricscope::hw {

/// Plain UDP from and to one address of this host. Port 0 takes any free port. Throws
/// std::system_error.
std::unique_ptr<Transport> open_udp_transport(const IpAddress& address, std::uint16_t port,
                                              std::uint32_t max_payload_bytes);

}  // namespace fabricscope::hw
