#pragma once

#include <agent.pb.h>

#include <cstdint>

namespace fabricscope::hw {

/// Rises only with a change that an older peer would misread.
inline constexpr std::uint32_t protocol_version = 1;

/// The requests of one call, for an agent and for those behind it.
using Envelope = rpc::Bundle;

/// What one request may ask of an agent.
inline constexpr std::uint32_t max_trains_per_request = 1 << 16;
inline constexpr std::uint64_t max_packets_per_request = 1 << 22;

/// 64 bits from the kernel that nobody can guess, never zero.
std::uint64_t secret_number();

}  // namespace fabricscope::hw
