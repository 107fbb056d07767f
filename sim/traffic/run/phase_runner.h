#pragma once

#include <functional>
#include <map>

#include "sim/traffic/program.h"
#include "sim/traffic/run/stage.h"

namespace fabricscope {

struct PhaseOutcome {
  /// When its waits were over, when its flows began, and when the last arrived.
  std::optional<Duration> ready;
  std::optional<Duration> start;
  std::optional<Duration> finish;
  /// The least time for its steps, each by its busiest link or its slowest lone flow.
  Duration bound{};
  std::optional<ArcId> bottleneck;
};

namespace traffic {

/// Takes one phase through its steps.
class PhaseRunner final : public FlowWatcher {
 public:
  /// It counts its timers and its moving flows in `active_count`.
  PhaseRunner(Stage& stage, const Phase& phase, std::uint32_t index, std::int64_t& active_count,
              std::function<void()> on_end);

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
  const Phase& phase_;
  std::uint32_t index_;
  std::int64_t& active_count_;
  std::function<void()> on_end_;
  PhaseOutcome outcome_;
  ResourceLoad load_;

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

}  // namespace traffic
}  // namespace fabricscope
