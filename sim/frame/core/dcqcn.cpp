#include "sim/frame/core/dcqcn.h"

#include <algorithm>
#include <cmath>

namespace fabricscope::frames {
namespace {

/// Halving the distance never gets there, so rates within this ratio count as equal.
constexpr double nearly_equal = 0.9999;

}  // namespace

void Dcqcn::on_cnp(Time now, const DcqcnSettings& settings) {
  catch_up(now, settings);
  if (alpha_due_ == no_time) {
    alpha_due_ = now + settings.alpha_period.count();
    cut_allowed_at_ = now + settings.cut_gap.count();
  }
  update_alpha(now, settings);
  has_cnp_in_period_ = true;
  cut_due_ = std::max(now, cut_allowed_at_);
}

void Dcqcn::catch_up(Time now, const DcqcnSettings& settings) {
  while (next_change() <= now)
    cut_due_ <= increase_due_ ? cut(cut_due_, settings) : increase(now, settings);
}

/// Each period moves alpha towards 1 if it saw a CNP, and otherwise towards 0.
void Dcqcn::update_alpha(Time now, const DcqcnSettings& settings) {
  if (now < alpha_due_) return;
  const Time period = settings.alpha_period.count();
  const Time quiet_count = (now - alpha_due_) / period;
  alpha_ = (1 - settings.gain) * alpha_ + (has_cnp_in_period_ ? settings.gain : 0);
  if (quiet_count > 0) alpha_ *= std::pow(1 - settings.gain, static_cast<double>(quiet_count));
  has_cnp_in_period_ = false;
  alpha_due_ += (quiet_count + 1) * period;
}

void Dcqcn::cut(Time now, const DcqcnSettings& settings) {
  update_alpha(now, settings);
  if (settings.clamps_target || stage_ > 0) target_gbps_ = rate_gbps_;
  rate_gbps_ =
      std::max(rate_gbps_ * (1 - alpha_ / 2), std::min(settings.min_rate_gbps, line_gbps_));
  stage_ = 0;
  cut_due_ = no_time;
  cut_allowed_at_ = now + settings.cut_gap.count();
  increase_due_ = now + settings.increase_period.count();
}

/// Takes the increase that is due. Once they change nothing, it passes over those up to `now`.
void Dcqcn::increase(Time now, const DcqcnSettings& settings) {
  const bool is_hyper = stage_ > settings.fast_recovery_count;
  if (stage_ >= settings.fast_recovery_count)
    target_gbps_ = std::min(
        line_gbps_, target_gbps_ + (is_hyper ? settings.hyper_gbps : settings.additive_gbps));
  const double before_gbps = rate_gbps_;
  rate_gbps_ = (rate_gbps_ + target_gbps_) / 2;
  stage_ += is_hyper ? 0 : 1;
  if (is_hyper && rate_gbps_ == before_gbps) increase_due_ = std::min(now, cut_due_);
  increase_due_ += settings.increase_period.count();
  if (rate_gbps_ < nearly_equal * line_gbps_) return;
  rate_gbps_ = target_gbps_ = line_gbps_;
  increase_due_ = no_time;
}

void Dcqcn::age(Time span) {
  for (Time* time : {&cut_due_, &increase_due_, &alpha_due_, &cut_allowed_at_})
    if (*time != no_time) *time -= span;
}

}  // namespace fabricscope::frames
