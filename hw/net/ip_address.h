#pragma once

#include <cstdint>
#include <string>

#include "model/graph/ip_address.h"

namespace fabricscope::hw {

using fabricscope::IpAddress;

/// `HOST:PORT`, with brackets round an IPv6 address.
std::string host_and_port(const std::string& host, std::uint16_t port);

}  // namespace fabricscope::hw
