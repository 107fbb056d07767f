#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/planning/elimination.h"

namespace fabricscope::planning {

/// The largest norm among the rows of the inverse that give the `wanted` columns, which the
/// independent rows of `basis` determine. Nothing if none is wanted, or if the inverse is too
/// dense to work out.
std::optional<double> noise_gain(std::span<const Row> basis, std::uint32_t column_count,
                                 std::span<const Column> wanted);

}  // namespace fabricscope::planning
