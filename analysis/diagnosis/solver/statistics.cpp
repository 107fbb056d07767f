#include "analysis/diagnosis/solver/statistics.h"

#include <algorithm>
#include <cmath>

namespace fabricscope::diagnosing {

double quantile(std::vector<double> values, double fraction) {
  if (values.empty()) return 0;
  const auto place = values.begin() +
                     static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

Spread healthy_spread(std::vector<double> values, double least_gap) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  // The lowest values are healthy. Grow from them while the next is within reach of those taken.
  constexpr double reach_in_ranges = 5;
  std::size_t count = std::min(values.size(), std::max<std::size_t>(3, values.size() / 4));
  while (count < values.size() &&
         values[count] - values[count - 1] <=
             std::max(least_gap, reach_in_ranges * (values[count - 1] - values[count / 10])))
    ++count;
  values.resize(count);
  const double centre = values[(count - 1) / 2];
  for (double& value : values) value = std::abs(value - centre);
  constexpr double deviations_per_mad = 1.4826;
  return {centre, deviations_per_mad * median(std::move(values))};
}

}  // namespace fabricscope::diagnosing
