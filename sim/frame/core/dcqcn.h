#pragma once

#include "sim/frame/core/frame.h"
#include "sim/world/transport.h"

namespace fabricscope::frames {

/// The sender's side of DCQCN, for one connection. Its timers make no events: each call first works
/// through those that have run out since the last.
class Dcqcn {
 public:
  explicit Dcqcn(double line_gbps = 0)
      : line_gbps_(line_gbps), rate_gbps_(line_gbps), target_gbps_(line_gbps) {}

  double rate_gbps(Time now, const DcqcnSettings& settings) {
    if (now >= next_change()) catch_up(now, settings);
    return rate_gbps_;
  }
  /// False while it sends at line rate, and will until the next CNP.
  bool is_engaged() const { return next_change() != no_time; }
  Time next_change() const { return cut_due_ < increase_due_ ? cut_due_ : increase_due_; }

  void on_cnp(Time now, const DcqcnSettings& settings);
  /// Lets its timers run for a time that the clock does not show.
  void age(Time span);

 private:
  void catch_up(Time now, const DcqcnSettings& settings);
  void update_alpha(Time now, const DcqcnSettings& settings);
  void cut(Time now, const DcqcnSettings& settings);
  void increase(Time now, const DcqcnSettings& settings);

  Time cut_due_ = no_time;
  Time increase_due_ = no_time;
  double line_gbps_;
  double rate_gbps_;
  double target_gbps_;
  double alpha_ = 1;
  /// The end of the current alpha period; no time before the first CNP.
  Time alpha_due_ = no_time;
  Time cut_allowed_at_ = 0;
  /// The increases since the last cut.
  std::uint32_t stage_ = 0;
  bool has_cnp_in_period_ = false;
};

}  // namespace fabricscope::frames
