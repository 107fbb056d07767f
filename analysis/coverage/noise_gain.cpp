#include "analysis/coverage/noise_gain.h"

#include <algorithm>
#include <cmath>

namespace fabricscope::planning {
namespace {

/// Terms written, of 16 bytes each: about a second, and memory in proportion to the plan.
constexpr std::uint64_t base_work_limit = 30'000'000;
constexpr std::uint64_t work_limit_per_row = 100;

}  // namespace

std::optional<double> noise_gain(std::span<const Row> basis, std::uint32_t column_count,
                                 std::span<const Column> wanted) {
  if (wanted.empty()) return std::nullopt;
  // Each row gets a further column for its error. Solving for the links then expresses each of
  // them in these errors.
  Elimination<double> elimination(std::vector<double>(column_count + basis.size()), column_count);
  Column error_column = column_count;
  for (Row row : basis) {
    row.columns.push_back(error_column++);
    if (!elimination.add(row)) return std::nullopt;
    if (elimination.written_count() > base_work_limit + work_limit_per_row * basis.size())
      return std::nullopt;
  }
  double largest_variance = 0;
  for (const Column column : wanted) {
    double variance = 0;
    for (const auto& term : elimination.solution(column)) variance += term.factor * term.factor;
    largest_variance = std::max(largest_variance, variance);
  }
  return std::sqrt(largest_variance);
}

}  // namespace fabricscope::planning
