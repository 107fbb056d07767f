#pragma once

#include <optional>

namespace fabricscope {

/// An estimate with its 95% confidence interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

/// Pools one quantity over trials: each adds a total and the number of items that it is the sum of.
/// Items of one trial need not be independent, as the links of a wrongly blamed group are not.
class PooledRatio {
 public:
  void add_trial(double total, double item_count);

  double item_count() const { return item_count_; }
  /// For totals of zeros and ones. Wilson's interval, on the number of independent items that would
  /// give the spread seen between trials. With no items, 1 within [0, 1].
  Estimate share() const;
  /// The normal interval, from the spread between trials. Nothing where there are no items.
  std::optional<Estimate> mean() const;

 private:
  /// Of the pooled ratio; 0 with fewer than two trials.
  double variance() const;

  double trial_count_ = 0;
  double total_ = 0;
  double item_count_ = 0;
  double total_squares_ = 0;
  double item_squares_ = 0;
  double products_ = 0;
};

}  // namespace fabricscope
