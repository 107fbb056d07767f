#pragma once

#include <deque>

#include "sim/traffic/run/flow_list_runner.h"
#include "sim/traffic/run/phase_runner.h"

namespace fabricscope::traffic {

/// Runs a program once, from its construction. It must live until it is finished or the world is
/// run no more.
class ProgramRunner {
 public:
  /// `on_end` may set timers. The completion may then still lie ahead.
  ProgramRunner(Stage& stage, const TrafficProgram& program, std::function<void()> on_end = {});
  ProgramRunner(const ProgramRunner&) = delete;
  ProgramRunner& operator=(const ProgramRunner&) = delete;

  bool is_finished() const { return ended_count_ == phases_.size() && flows_.is_finished(); }
  /// Whether it is unfinished, and can go on only if a fault or a route changes.
  bool is_stuck() const { return active_count_ == 0 && !is_finished(); }
  /// Whether it may send before the next of the stage's entries.
  bool is_on_network() const;
  /// Completes the ledger. Returns the outcome of each phase.
  std::vector<PhaseOutcome> close_books();

  /// For a finished program.
  Duration completion() const;
  /// The longest chain of phases at their bounds, or the busiest link's time if that is longer. For
  /// a finished program that has had the ledger to itself, and whose books are closed.
  Duration bound() const;

 private:
  void end_phase(std::uint32_t index);
  void end_part() const;

  Stage& stage_;
  const TrafficProgram& program_;
  std::function<void()> on_end_;
  /// Its timers, and its flows that are on their way and not stalled.
  std::int64_t active_count_ = 0;
  FlowListRunner flows_;
  std::deque<PhaseRunner> phases_;
  std::vector<std::vector<std::uint32_t>> followers_;
  std::vector<std::size_t> wait_counts_;
  /// The earliest that each phase could be ready.
  std::vector<Duration> ready_bounds_;
  std::size_t ended_count_ = 0;
  Duration last_end_{};
  Duration chain_bound_{};
};

}  // namespace fabricscope::traffic
