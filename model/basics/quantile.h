#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/basics/error.h"

namespace fabricscope {

/// Which of `count` ascending values is the quantile at `fraction`, counting from 1.
inline std::uint64_t nearest_rank(std::uint64_t count, double fraction) {
  return static_cast<std::uint64_t>(
      std::max(1.0, std::ceil(fraction * static_cast<double>(count))));
}

/// The value that sorting would put at `rank`, counting from 1. Reorders the values.
template <typename T>
T value_at_rank(std::span<T> values, std::uint64_t rank) {
  FABRICSCOPE_CHECK(rank >= 1 && rank <= values.size());
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(rank - 1);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// By nearest rank, so always one of the values, of which there must be some. Reorders them.
template <typename T>
T quantile(std::span<T> values, double fraction) {
  return value_at_rank(values, nearest_rank(values.size(), fraction));
}

/// The lower of the middle two for an even count, and zero for no values.
inline double median(std::vector<double> values) {
  return values.empty() ? 0 : quantile(std::span(values), 0.5);
}

}  // namespace fabricscope
