#pragma once

#include <functional>
#include <map>

#include "sim/traffic/program.h"
#include "sim/traffic/run/agenda.h"
#include "sim/traffic/run/ledger.h"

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

class PhaseRunner;

/// What the phases of one program share.
struct Stage {
  Engine& engine;
  FlowNetwork& network;
  Agenda& agenda;
  Ledger& ledger;
  /// Whether a step that has run alone stands for its repeats.
  bool skips_repeats = true;
  /// Above 0, phases that run side by side skip repeats too, once their pace is this steady.
  double tolerance = 0;

  std::vector<PhaseRunner*> running;
  /// Counts the times that a phase has begun, ended or gone on to other steps.
  std::uint64_t turn_count = 0;
};

/// Takes one phase through its steps.
class PhaseRunner final : public FlowWatcher {
 public:
  PhaseRunner(Stage& stage, const Phase& phase, std::uint32_t index, std::function<void()> on_end);

  /// Computes, and then communicates.
  void begin();
  /// Hands its load to the ledger, with that of a step that cannot finish.
  void close_books();
  const PhaseOutcome& outcome() const { return outcome_; }
  /// Whether it waits for the clock, and not for flows.
  bool has_timer() const { return has_timer_; }

 private:
  /// What one simulated step did.
  struct StepRecord {
    ResourceTally load;
    std::vector<Duration> durations;
    Duration length{};
    Duration bound{};
    /// The agenda's count of changes, if the step had the network to itself and nothing changed.
    std::optional<std::uint64_t> valid_at;
  };
  /// The times at which steps have ended since anything last changed.
  struct Streak {
    std::uint64_t mark = UINT64_MAX;
    std::vector<Duration> ends;
  };

  void carried(std::span<const Share> shares, double bytes) override;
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
  void plan_joint_skip();

  Stage& stage_;
  const Phase& phase_;
  std::uint32_t index_;
  std::function<void()> on_end_;
  PhaseOutcome outcome_;
  ResourceTally load_;
  bool has_timer_ = false;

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
