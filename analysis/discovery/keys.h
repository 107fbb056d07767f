#pragma once

#include <cstdint>

namespace fabricscope::discovery {

/// Stands for no node, no address or no index.
inline constexpr std::uint32_t none = UINT32_MAX;

constexpr std::uint64_t pair_key(std::uint32_t first, std::uint32_t second) {
  return std::uint64_t{first} << 32 | second;
}

}  // namespace fabricscope::discovery
