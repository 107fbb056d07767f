#pragma once

#include <cstdint>

#include "model/basics/units.h"

namespace fabricscope {

/// A simulated time that does not come.
inline constexpr Duration never = Duration::max();

/// The clock goes no further, which leaves room to add any delay without overflow.
inline constexpr Duration clock_horizon = std::chrono::days(96);

/// `count` spans after a time, or `never` where that is beyond the clock's range.
constexpr Duration later_by(Duration time, Duration span, std::int64_t count = 1) {
  return span > Duration::zero() && count > (never - time) / span ? never : time + span * count;
}

}  // namespace fabricscope
