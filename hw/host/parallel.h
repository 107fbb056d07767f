#pragma once

#include <cstddef>
#include <functional>

namespace fabricscope::hw {

/// Calls `job` with each index below `count`, on at most `width` threads. Rethrows a failure.
void in_parallel(std::size_t count, std::size_t width, const std::function<void(std::size_t)>& job);

}  // namespace fabricscope::hw
