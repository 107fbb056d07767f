#include "sim/traffic/run/phase_runner.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fabricscope::traffic {
namespace {

/// Phases side by side, and one whose steps differ by chance, are watched for this many steps each
/// before their pace is trusted.
constexpr std::size_t least_streak = 16;
/// Under rate control the pace also drifts, so it is watched for this many steps or this long.
constexpr std::size_t least_chance_streak = 64;
constexpr Duration least_chance_span = std::chrono::milliseconds(250);

}  // namespace

PhaseRunner::PhaseRunner(Stage& stage, const Phase& phase, const Schedule& schedule,
                         std::uint32_t index, std::int64_t& active_count,
                         std::function<void()> on_end)
    : stage_(stage),
      schedule_(schedule),
      phase_(phase),
      runs_(schedule.runs),
      index_(index),
      active_count_(active_count),
      on_end_(std::move(on_end)),
      last_runs_(schedule.steps.size()) {
  if (runs_.size() == 1) runs_.front().repeat_count *= phase.repeat_count;
  for (std::uint32_t i = 1; i < phase.repeat_count && schedule.runs.size() > 1; ++i)
    runs_.insert(runs_.end(), schedule.runs.begin(), schedule.runs.end());
  for (std::size_t run = 0; run < runs_.size(); ++run) last_runs_[runs_[run].step] = run;
}

void PhaseRunner::time_groups() {
  group_numbers_ = group_numbers(phase_.exchange->groups);
  group_times_.resize(phase_.exchange->groups.size());
}

void PhaseRunner::begin() {
  ++active_count_;
  stage_.entries.at(later_by(stage_.world.now(), phase_.compute), [this] {
    --active_count_;
    start_communication();
  });
}

void PhaseRunner::wake_at(Duration time, void (PhaseRunner::*action)()) {
  ++active_count_;
  stage_.world.engine().at(time, [this, action] {
    --active_count_;
    (this->*action)();
  });
}

void PhaseRunner::start_communication() {
  outcome_.start = stage_.world.now();
  stage_.running.push_back(this);
  wake_at(stage_.world.now(), &PhaseRunner::next_step);
}

std::uint64_t PhaseRunner::repeats_left() const {
  return run_ < runs_.size() ? runs_[run_].repeat_count - done_in_run_ : 0;
}

std::uint64_t PhaseRunner::change_mark() const { return stage_.change_count() + stage_.turn_count; }

void PhaseRunner::next_step() {
  if (repeats_left() == 0) return end_phase();
  const std::uint32_t step = runs_[run_].step;
  const StepRecord& record = records_[step];
  if (planned_skip_count_ > 0)
    return skip(record, std::exchange(planned_skip_count_, 0), planned_length_);
  if (record.stretch && record.change_count == stage_.change_count()) {
    const Duration quiet = stage_.next_change() - stage_.world.now();
    if (const auto count = std::min<std::uint64_t>(repeats_left(), quiet / record.length)) {
      record.stretch->repeat(record.length * static_cast<std::int64_t>(count));
      return skip(record, count, record.length);
    }
  }
  simulate_step(step);
}

void PhaseRunner::simulate_step(std::uint32_t step) {
  record_ = &records_[step];
  record_->load.clear();
  record_->durations.clear();
  record_->group_lengths.assign(group_times_.size(), {});
  record_->length = std::max(schedule_.cost.wait + schedule_.cost.least, Duration(1));
  record_->bound = schedule_.cost.least;
  const bool comes_again = repeats_left() > 1 || last_runs_[step] > run_;
  record_->stretch = comes_again && stage_.running.size() == 1 ? stage_.record_steps() : nullptr;
  record_->change_count = stage_.change_count();
  step_start_ = stage_.world.now();
  if (schedule_.cost.wait == Duration::zero()) return send_step();
  wake_at(step_start_ + schedule_.cost.wait, &PhaseRunner::send_step);
}

void PhaseRunner::send_step() {
  const std::vector<Flow>& flows = schedule_.steps[runs_[run_].step];
  unsent_count_ = flows.size();
  active_count_ += std::ssize(flows);
  stage_.ledger.simulated_count += flows.size();
  if (!stage_.ledger.keeps_records) return stage_.world.send(flows, *this);

  std::vector<Flow> tagged = flows;
  for (Flow& flow : tagged) {
    flow.tag = static_cast<std::uint32_t>(stage_.ledger.records.size());
    stage_.ledger.records.push_back({flow, index_, stage_.world.now()});
  }
  stage_.world.send(tagged, *this);
}

void PhaseRunner::carried(std::span<const Share> shares, double bytes) {
  record_->load.wire_bytes.add(shares, bytes);
}

void PhaseRunner::sent(const Flow& flow, Duration arrival, Duration alone) {
  record_->durations.push_back(arrival - step_start_ - schedule_.cost.wait);
  if (!group_times_.empty()) {
    Duration& length = record_->group_lengths[group_numbers_[flow.src]];
    length = std::max({length, arrival - step_start_, schedule_.cost.wait + schedule_.cost.least});
  }
  record_->length = std::max(record_->length, arrival - step_start_);
  record_->bound = std::max(record_->bound, alone);
  if (stage_.ledger.keeps_records) {
    stage_.ledger.records[flow.tag].finish = arrival;
    stage_.ledger.records[flow.tag].path = stage_.world.network().only_path(flow);
  }
  --active_count_;
  if (--unsent_count_ == 0) wake_at(step_start_ + record_->length, &PhaseRunner::end_step);
}

void PhaseRunner::end_step() {
  record_->bound = schedule_.cost.wait +
                   std::max(record_->bound, stage_.world.least_time(record_->load.wire_bytes));
  const bool is_unlike =
      record_->stretch && record_->stretch->likeness() != Stretch::Likeness::exact;
  if (is_unlike || (record_->stretch && !record_->stretch->close())) record_->stretch.reset();
  book(*std::exchange(record_, nullptr), 1);
  advance_run(1);
  if (stage_.tolerance() > 0 && (is_unlike || stage_.running.size() > 1)) extend_streak();
  next_step();
}

void PhaseRunner::extend_streak() {
  if (streak_.mark != change_mark()) streak_ = {change_mark(), {}, stage_.record_steps()};
  streak_.ends.push_back(stage_.world.now());
  const auto likeness = streak_.stretch ? streak_.stretch->likeness() : Stretch::Likeness::none;
  const bool is_long = streak_.ends.size() >= least_chance_streak ||
                       streak_.ends.back() - streak_.ends.front() >= least_chance_span;
  if (likeness == Stretch::Likeness::exact || (likeness == Stretch::Likeness::typical && is_long))
    plan_joint_skip();
}

void PhaseRunner::book(const StepRecord& record, std::uint64_t count) {
  load_.add(record.load, static_cast<double>(count));
  for (const Duration duration : record.durations) stage_.ledger.durations.add(duration, count);
  stage_.ledger.finished_count += record.durations.size() * count;
  outcome_.bound += record.bound * static_cast<std::int64_t>(count);
  for (std::size_t group = 0; group < group_times_.size(); ++group)
    group_times_[group] += record.group_lengths[group] * static_cast<std::int64_t>(count);
}

void PhaseRunner::skip(const StepRecord& record, std::uint64_t count, Duration length) {
  book(record, count);
  advance_run(count);
  streak_ = {};
  wake_at(later_by(stage_.world.now(), length, static_cast<std::int64_t>(count)),
          &PhaseRunner::next_step);
}

void PhaseRunner::advance_run(std::uint64_t count) {
  done_in_run_ += count;
  if (repeats_left() > 0) return;
  const std::uint32_t step = runs_[run_].step;
  if (last_runs_[step] == run_) records_.erase(step);
  ++run_;
  done_in_run_ = 0;
  ++stage_.turn_count;
}

/// The mean length of the latest steps, if the earlier ones of the streak agree with it. The first
/// third is left out, as the phases may still have been falling into step.
std::optional<Duration> PhaseRunner::steady_pace() const {
  const std::vector<Duration>& ends = streak_.ends;
  if (streak_.mark != change_mark() || ends.size() < least_streak || planned_skip_count_ > 0)
    return std::nullopt;
  const std::size_t third = ends.size() / 3;
  const std::size_t last = ends.size() - 1;
  const double earlier_ns = to_ns(ends[last - third] - ends[last - 2 * third]);
  const double later_ns = to_ns(ends[last] - ends[last - third]);
  if (std::abs(later_ns - earlier_ns) > stage_.tolerance() / 2 * later_ns) return std::nullopt;
  return from_ns((earlier_ns + later_ns) / static_cast<double>(2 * third));
}

/// All running phases sit out about the same span, which ends before anything else changes.
void PhaseRunner::plan_joint_skip() {
  double span_ns = to_ns(stage_.next_change() - stage_.world.now());
  double slowest_ns = 0;
  std::vector<Duration> paces;
  for (const PhaseRunner* phase : stage_.running) {
    const auto pace = phase->steady_pace();
    if (!pace) return;
    paces.push_back(*pace);
    span_ns = std::min(span_ns, to_ns(*pace) * static_cast<double>(phase->repeats_left()));
    slowest_ns = std::max(slowest_ns, to_ns(*pace));
  }
  span_ns -= 4 * slowest_ns;
  // Falling out of step and back in costs about one step, which must be within the tolerance.
  if (span_ns * (paces.size() > 1 ? stage_.tolerance() : 1) < slowest_ns) return;
  const std::unique_ptr<Stretch> stretch = std::exchange(streak_, {}).stretch;
  if (!stretch->close()) return;
  stretch->repeat(from_ns(span_ns));
  for (std::size_t i = 0; i < paces.size(); ++i) {
    stage_.running[i]->planned_length_ = paces[i];
    stage_.running[i]->planned_skip_count_ = static_cast<std::uint64_t>(span_ns / to_ns(paces[i]));
  }
}

void PhaseRunner::close_books() {
  if (record_ != nullptr) {
    record_->bound = {};
    book(*std::exchange(record_, nullptr), 1);
  }
  const FabricResources& resources = stage_.world.state().resources();
  if (shared_load_) shared_load_->add(load_, 1);
  const ResourceLoad& load = shared_load_ ? *shared_load_ : load_;
  if (const ResourceId busiest = resources.busiest(load).resource;
      !load.wire_bytes.used().empty() && !resources.is_inner(busiest))
    outcome_.bottleneck = resources.arc_of(busiest);
  stage_.ledger.load.add(std::exchange(load_, {}), 1);
}

void PhaseRunner::end_phase() {
  close_books();
  outcome_.finish = stage_.world.now();
  outcome_.time = stage_.world.now() - outcome_.start.value();
  streak_ = {};
  std::erase(stage_.running, this);
  ++stage_.turn_count;
  on_end_();
}

}  // namespace fabricscope::traffic
