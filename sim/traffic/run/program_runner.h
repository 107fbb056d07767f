#pragma once

#include <map>
#include <memory>

#include "sim/traffic/run/flow_list_runner.h"
#include "sim/traffic/run/phase_runner.h"

namespace fabricscope::traffic {

/// Whether a program is small enough to be simulated with each group on its own, in which no
/// group's step can stand for its repeats.
bool fits_group_by_group(const TrafficProgram& program, const Topology& topology);

inline constexpr std::string_view lockstep_warning =
    "this workload is too large to follow each group on its own here, so the groups of a phase "
    "wait for each other, and a slow one may cost more than it should";

/// Runs a program once, from its construction. It must live until it is finished or the world is
/// run no more.
class ProgramRunner {
 public:
  /// `on_end` may set timers. The completion may then still lie ahead.
  ProgramRunner(Stage& stage, const TrafficProgram& program, bool in_lockstep,
                std::function<void()> on_end = {});
  ProgramRunner(const ProgramRunner&) = delete;
  ProgramRunner& operator=(const ProgramRunner&) = delete;

  bool is_finished() const { return order_.is_finished() && flows_.is_finished(); }
  /// Whether it is unfinished, and can go on only if a fault or a route changes.
  bool is_stuck() const { return active_count_ == 0 && !is_finished(); }
  /// Whether it may send before the next of the stage's entries.
  bool is_on_network() const;
  /// How many of the stage's entries it makes.
  std::size_t entry_count() const { return order_.part_count(); }
  /// Completes the ledger. Returns the outcome of each phase.
  std::vector<PhaseOutcome> close_books();

  /// For a finished program.
  Duration completion() const;
  /// The longest chain of phases at their bounds, or the busiest link's time if that is longer. For
  /// a finished program that has had the ledger to itself, and whose books are closed.
  Duration bound() const;

 private:
  struct SharedLoad {
    std::shared_ptr<ResourceLoad> load = std::make_shared<ResourceLoad>();
    std::uint32_t begun_count = 0;
  };

  void begin(Part part);
  void end(Part part);
  void end_if_finished() const;

  Stage& stage_;
  const TrafficProgram& program_;
  std::function<void()> on_end_;
  /// Its timers, and its flows that are on their way and not stalled.
  std::int64_t active_count_ = 0;
  FlowListRunner flows_;
  GroupOrder order_;
  std::map<const Exchange*, std::vector<Schedule>> group_schedules_;
  /// Of the phases that have groups under way and others still to begin.
  std::map<std::uint32_t, SharedLoad> shared_loads_;
  std::map<Part, std::unique_ptr<PhaseRunner>> running_;
  /// The last to end, which may still be in a call of its own.
  std::unique_ptr<PhaseRunner> ended_;
};

}  // namespace fabricscope::traffic
