#include "scenarios/campaign/statistics.h"

#include <algorithm>
#include <cmath>

namespace fabricscope {
namespace {

constexpr double z_95 = 1.959964;

}  // namespace

void PooledRatio::add_trial(double total, double item_count) {
  if (item_count == 0) return;
  ++trial_count_;
  total_ += total;
  item_count_ += item_count;
  total_squares_ += total * total;
  item_squares_ += item_count * item_count;
  products_ += total * item_count;
}

double PooledRatio::variance() const {
  if (trial_count_ < 2) return 0;
  const double ratio = total_ / item_count_;
  const double residuals = total_squares_ - 2 * ratio * products_ + ratio * ratio * item_squares_;
  return std::max(residuals, 0.0) * trial_count_ / (trial_count_ - 1) / (item_count_ * item_count_);
}

Estimate PooledRatio::share() const {
  if (item_count_ == 0) return {1, 0, 1};
  const double share = total_ / item_count_;
  const double spread = share * (1 - share);
  const double count =
      variance() > spread / item_count_ && spread > 0 ? spread / variance() : item_count_;
  const double pull = z_95 * z_95 / count;
  const double centre = (share + pull / 2) / (1 + pull);
  const double reach = z_95 * std::sqrt((spread + pull / 4) / count) / (1 + pull);
  return {share, share == 0 ? 0 : centre - reach, share == 1 ? 1 : centre + reach};
}

std::optional<Estimate> PooledRatio::mean() const {
  if (item_count_ == 0) return std::nullopt;
  const double mean = total_ / item_count_;
  const double reach = z_95 * std::sqrt(variance());
  return Estimate{mean, mean - reach, mean + reach};
}

}  // namespace fabricscope
