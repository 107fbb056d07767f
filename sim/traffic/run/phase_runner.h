#pragma once

#include <functional>
#include <map>
#include <memory>

#include "sim/traffic/run/group_order.h"
#include "sim/traffic/run/stage.h"

namespace fabricscope::traffic {

/// Takes one group of a phase, or all of them in lockstep, through their steps.
class PhaseRunner final : public FlowWatcher {
 public:
  /// `schedule` is the phase's or a part of it. It counts its timers and its moving flows in
  /// `active_count`.
  PhaseRunner(Stage& stage, const Phase& phase, const Schedule& schedule, std::uint32_t index,
              std::int64_t& active_count, std::function<void()> on_end);

  /// Makes it sum the time that each of the phase's groups needs for its own steps.
  void time_groups();
  const std::vector<Duration>& group_times() const { return group_times_; }

  /// Makes its bottleneck that of all the groups that have added to this load, since they share
  /// links.
  void share_load(std::shared_ptr<ResourceLoad> load) { shared_load_ = std::move(load); }

  /// Computes, and then communicates.
  void begin();
  /// Hands its load to the ledger, with that of a step that cannot finish.
  void close_books();
  const PhaseOutcome& outcome() const { return outcome_; }

 private:
  /// What one simulated step did.
  struct StepRecord {
    ResourceLoad load;
    std::vector<Duration> durations;
    /// Empty unless groups are timed.
    std::vector<Duration> group_lengths;
    Duration length{};
    Duration bound{};
    /// Null unless the step had the network to itself, and the model lets it stand for repeats.
    std::unique_ptr<Stretch> stretch;
    /// The stage's count of changes when it began.
    std::uint64_t change_count = 0;
  };
  /// The times at which steps have ended since anything last changed.
  struct Streak {
    std::uint64_t mark = UINT64_MAX;
    std::vector<Duration> ends;
    /// From the first of them on.
    std::unique_ptr<Stretch> stretch;
  };

  void carried(std::span<const Share> shares, double bytes) override;
  void held(ArcId arc, double time_ns) override { record_->load.held_ns.add(arc, time_ns); }
  void stalled(bool is_stalled) override { active_count_ += is_stalled ? -1 : 1; }
  void sent(const Flow& flow, Duration arrival, Duration alone) override;

  void wake_at(Duration time, void (PhaseRunner::*action)());
  void start_communication();
  void next_step();
  void simulate_step(std::uint32_t step);
  void send_step();
  void end_step();
  void end_phase();
  void book(const StepRecord& record, std::uint64_t count);
  void skip(const StepRecord& record, std::uint64_t count, Duration length);
  void advance_run(std::uint64_t count);
  std::uint64_t repeats_left() const;
  std::uint64_t change_mark() const;
  std::optional<Duration> steady_pace() const;
  void extend_streak();
  void plan_joint_skip();

  Stage& stage_;
  const Schedule& schedule_;
  const Phase& phase_;
  /// Those of the schedule, as often as the phase repeats it.
  std::vector<Schedule::Run> runs_;
  std::uint32_t index_;
  std::int64_t& active_count_;
  std::function<void()> on_end_;
  PhaseOutcome outcome_;
  ResourceLoad load_;
  std::shared_ptr<ResourceLoad> shared_load_;
  std::vector<std::uint32_t> group_numbers_;
  std::vector<Duration> group_times_;

  std::size_t run_ = 0;
  std::uint64_t done_in_run_ = 0;
  /// The last run of each step, after which its record is dropped.
  std::vector<std::size_t> last_runs_;
  std::map<std::uint32_t, StepRecord> records_;

  StepRecord* record_ = nullptr;
  Duration step_start_{};
  std::size_t unsent_count_ = 0;

  Streak streak_;
  /// Repeats to skip at the end of the step in progress, and the length of each.
  std::uint64_t planned_skip_count_ = 0;
  Duration planned_length_{};
};

}  // namespace fabricscope::traffic
