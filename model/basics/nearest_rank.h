#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace fabricscope {

/// Which of `count` ascending values is the percentile at `fraction`, counting from 1.
inline std::uint64_t nearest_rank(std::uint64_t count, double fraction) {
  return static_cast<std::uint64_t>(
      std::max(1.0, std::ceil(fraction * static_cast<double>(count))));
}

}  // namespace fabricscope
