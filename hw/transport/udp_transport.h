#pragma once

#include "hw/net/udp_socket.h"
#include "hw/transport/transport.h"

namespace fabricscope::hw {

/// Plain UDP from and to one address of this host. Port 0 takes any free port. Throws
/// std::system_error.
std::unique_ptr<Transport> open_udp_transport(const LocalAddress& local, std::uint16_t port,
                                              std::uint32_t max_payload_bytes);

}  // namespace fabricscope::hw
