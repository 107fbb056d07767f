#pragma once

#include <deque>

#include "sim/traffic/run/flow_list_runner.h"
#include "sim/traffic/run/phase_runner.h"

namespace fabricscope::traffic {

/// Runs a program once, from its construction. It must live until it is finished or the engine is
/// run no more.
class ProgramRunner {
 public:
  ProgramRunner(Stage stage, const TrafficProgram& program);
  ProgramRunner(const ProgramRunner&) = delete;
  ProgramRunner& operator=(const ProgramRunner&) = delete;

  bool is_finished() const { return ended_count_ == phases_.size() && flows_.is_finished(); }
  /// Whether it waits for the clock, and not only for flows.
  bool has_timer() const;
  /// Completes the ledger. Returns the outcome of each phase.
  std::vector<PhaseOutcome> close_books();

  /// These two are for a finished program whose books are closed.
  Duration completion() const;
  /// The longest chain of phases at their bounds, or the busiest link's time if that is longer.
  Duration bound() const;

 private:
  void end_phase(std::uint32_t index);

  Stage stage_;
  const TrafficProgram& program_;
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
