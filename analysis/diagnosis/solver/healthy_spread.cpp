#include "analysis/diagnosis/solver/healthy_spread.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/basics/quantile.h"

namespace fabricscope::diagnosing {

Spread healthy_spread(std::vector<double> values, double least_gap) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  // The lowest values are healthy. Grow from them while the next is near those taken.
  constexpr double widest_gap_in_ranges = 5;
  std::size_t count = std::min(values.size(), std::max<std::size_t>(3, values.size() / 4));
  while (count < values.size() &&
         values[count] - values[count - 1] <=
             std::max(least_gap, widest_gap_in_ranges * (values[count - 1] - values[count / 10])))
    ++count;
  values.resize(count);
  const double centre = values[nearest_rank(count, 0.5) - 1];
  for (double& value : values) value = std::abs(value - centre);
  constexpr double deviations_per_mad = 1.4826;
  return {centre, deviations_per_mad * median(std::move(values))};
}

}  // namespace fabricscope::diagnosing
