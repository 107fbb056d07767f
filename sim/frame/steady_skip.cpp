#include "sim/frame/steady_skip.h"

#include <algorithm>
#include <cmath>

#include "sim/engine/never.h"

namespace fabricscope::frames {
namespace {

constexpr Time first_period = Duration(std::chrono::microseconds(10)).count();
/// A rate is not read from fewer frames.
constexpr std::uint64_t least_frame_count = 64;
constexpr int increase_periods_per_look = 8;
constexpr int storm_cycles_per_look = 4;
/// Connections that DCQCN cuts wander in rate, and take long to forget their start. So they are
/// looked at again after this many periods, and then after longer and longer.
constexpr double first_skipped_period_count = 8;
constexpr double skip_growth = 2;
/// Loads that never end have no time to get right, so at this many times the shortest period that
/// shows DCQCN's pace they count as steady, whatever they do.
constexpr int most_control_periods = 4;
/// What is left of a message after a skip, in frames for each strand.
constexpr double kept_frame_count = 2;

}  // namespace

Time settling_time(const Transport& transport) {
  return 2 * increase_periods_per_look *
         transport.dcqcn.value_or(DcqcnSettings()).increase_period.count();
}

SteadySkip::SteadySkip(Network& network, const Transport& transport, double tolerance)
    : network_(network), tolerance_(tolerance), control_period_(settling_time(transport) / 2) {}

Time SteadySkip::next_look() {
  if (tolerance_ == 0 || network_.active().empty() || network_.is_quiet()) return no_time;
  if (std::exchange(turnover_, network_.turnover()) != turnover_) restart();
  if (is_steady_ && allowance() == 0) {
    is_steady_ = false;
    look_count_ = 0;
    skipped_period_count_ *= network_.finite_count() > 0 ? skip_growth : skip_growth * skip_growth;
    begin_period(first_period);
  }
  return is_steady_ ? no_time : std::max(period_start_ + period_, network_.now());
}

void SteadySkip::restart() {
  is_steady_ = false;
  look_count_ = 0;
  skipped_period_count_ = first_skipped_period_count;
  sample_length_ = 0;
  begin_period(first_period);
}

void SteadySkip::begin_period(Time length) {
  const Time cycle = network_.storm_cycle();
  period_ = cycle == 0 ? length : std::max<Time>(length / cycle, storm_cycles_per_look) * cycle;
  period_start_ = network_.now();
  exposed_count_ = network_.exposed_count();
  tally_ = {};
}

SteadySkip::Mark SteadySkip::mark_of(ConnectionId id, const Mark& before) const {
  const Connection& connection = network_.connection(id);
  Mark mark{connection.expected, connection.sent_high, connection.delivered_at,
            connection.cnp_count};
  mark.was_cut = mark.cnp_count != before.cnp_count;
  // From delivery to delivery, so that an even flow has its exact rate.
  const Time length = network_.storm_cycle() > 0 || mark.was_cut
                          ? period_
                          : mark.delivered_at - before.delivered_at;
  if (length > 0)
    mark.rate = static_cast<double>(mark.expected - before.expected) / static_cast<double>(length);
  return mark;
}

void SteadySkip::look() {
  const std::span<const ConnectionId> active = network_.active();
  if (look_count_ == 0) marks_.assign(active.size(), {});
  period_ = network_.now() - period_start_;
  // While every message waits for its timeout, loads that never end decide no time.
  const bool is_all_stuck = network_.finite_count() > 0 && network_.now() >= 2 * control_period_ &&
                            std::ranges::all_of(active, [&](ConnectionId id) {
                              return network_.connection(id).is_endless() || network_.is_stuck(id);
                            });
  Verdict verdict;
  for (std::size_t place = 0; place < active.size(); ++place) {
    const Mark mark = mark_of(active[place], marks_[place]);
    if (look_count_ >= 2 && !(is_all_stuck && network_.connection(active[place]).is_endless()))
      judge(active[place], marks_[place], mark, verdict);
    marks_[place] = mark;
  }
  if (verdict.has_cuts) judge_cuts(verdict);
  // A loss may cost a timeout, which no short period would show.
  is_steady_ = look_count_++ >= 2 && network_.exposed_count() == exposed_count_ &&
               verdict.span >= static_cast<double>(period_);
  if (!is_steady_)
    return begin_period(look_count_ <= 2 ? std::max(period_, sample_length_) : 2 * period_);
  steady_until_ = network_.now() +
                  std::llround(std::min(verdict.span, static_cast<double>(clock_horizon.count())));
  sample_ = tally_;
  sample_length_ = period_;
}

void SteadySkip::judge(ConnectionId id, const Mark& before, const Mark& after,
                       Verdict& verdict) const {
  const Connection& connection = network_.connection(id);
  const auto limit = [&](double span) { verdict.span = std::min(verdict.span, span); };
  const auto period = static_cast<double>(period_);
  if (after.sent_high == before.sent_high && after.rate == 0 && network_.is_stuck(id))
    return limit(static_cast<double>(network_.deadline(id) - network_.now()));

  const auto delivered = static_cast<double>(after.expected - before.expected);
  const double backlog = static_cast<double>(after.sent_high - before.sent_high) - delivered;
  if (!connection.is_endless() && after.rate > 0)
    limit((static_cast<double>(connection.end - connection.sent_high) -
           kept_frame_count * connection.strand_count) /
          after.rate);
  if (connection.dcqcn.is_engaged() && period_ < control_period_) return limit(0);
  if (after.was_cut || before.was_cut) {
    verdict.has_cuts = true;
    verdict.cut_before += before.rate;
    verdict.cut_after += after.rate;
    verdict.cut_backlog += backlog / period;
    return;
  }
  if (connection.is_endless() && period_ >= control_period_) return;
  if (delivered < least_frame_count ||
      std::abs(backlog) > tolerance_ * delivered + 2 * connection.strand_count)
    return limit(0);
  // Rates that agree within the tolerance are noise, unless DCQCN is still raising this one.
  const double change = std::abs(after.rate - before.rate) / after.rate;
  if (change > tolerance_) return limit(0);
  if (connection.dcqcn.is_engaged()) limit(period * tolerance_ / change);
}

/// Marking is random, so single rates never agree. Their sum does, and decides when all are done.
void SteadySkip::judge_cuts(Verdict& verdict) const {
  const double slack = tolerance_ * verdict.cut_after;
  const bool is_steady =
      (std::abs(verdict.cut_after - verdict.cut_before) < slack &&
       std::abs(verdict.cut_backlog) < slack) ||
      (network_.finite_count() == 0 && period_ >= most_control_periods * control_period_);
  verdict.span =
      std::min(verdict.span, is_steady ? skipped_period_count_ * static_cast<double>(period_) : 0);
}

Tally SteadySkip::skip(Time span) {
  const std::span<const ConnectionId> active = network_.active();
  std::vector<bool> is_held(active.size());
  for (std::size_t place = 0; place < active.size(); ++place) {
    const ConnectionId id = active[place];
    const Connection& connection = network_.connection(id);
    Mark& mark = marks_[place];
    is_held[place] = mark.was_cut || connection.is_endless();
    if (mark.rate == 0 && network_.is_stuck(id)) network_.age_timeout(id, span);
    if (connection.is_endless()) continue;
    const std::uint64_t unsent_count = connection.end - connection.sent_high;
    mark.credit += mark.rate * static_cast<double>(span);
    const auto count = std::min<std::uint64_t>(
        std::llround(std::max(mark.credit, 0.0)),
        unsent_count - std::min<std::uint64_t>(unsent_count, connection.strand_count));
    mark.credit -= static_cast<double>(count);
    network_.credit(id, count);
  }
  network_.age_rates(span, is_held);
  steady_until_ -= span;
  Tally tally;
  tally.add(sample_, static_cast<double>(span) / static_cast<double>(sample_length_));
  return tally;
}

}  // namespace fabricscope::frames
