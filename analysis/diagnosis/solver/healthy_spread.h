#pragma once

#include <vector>

namespace fabricscope::diagnosing {

struct Spread {
  double centre = 0;
  double deviation = 0;
};

/// The median and the deviation of the healthy values, where faults can only raise a value and may
/// have raised more than half of them. Values above a wide gap, of `least_gap` or more, are left
/// out.
Spread healthy_spread(std::vector<double> values, double least_gap);

}  // namespace fabricscope::diagnosing
