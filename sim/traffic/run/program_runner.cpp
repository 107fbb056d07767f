#include "sim/traffic/run/program_runner.h"

#include <algorithm>

namespace fabricscope::traffic {

ProgramRunner::ProgramRunner(Stage& stage, const TrafficProgram& program,
                             std::function<void()> on_end)
    : stage_(stage),
      program_(program),
      on_end_(std::move(on_end)),
      flows_(stage, program.flows, active_count_, [this] { end_part(); }),
      followers_(program.phases.size()),
      ready_bounds_(program.phases.size()) {
  for (std::uint32_t i = 0; i < program.phases.size(); ++i) {
    const Phase& phase = program.phases[i];
    phases_.emplace_back(stage_, phase, i, active_count_, [this, i] { end_phase(i); });
    wait_counts_.push_back(phase.after.size());
    for (const std::uint32_t earlier : phase.after) followers_[earlier].push_back(i);
    if (phase.after.empty()) phases_.back().begin();
  }
}

void ProgramRunner::end_phase(std::uint32_t index) {
  ++ended_count_;
  last_end_ = stage_.world.now();
  const Duration bound =
      ready_bounds_[index] + program_.phases[index].compute + phases_[index].outcome().bound;
  chain_bound_ = std::max(chain_bound_, bound);
  for (const std::uint32_t follower : followers_[index]) {
    ready_bounds_[follower] = std::max(ready_bounds_[follower], bound);
    if (--wait_counts_[follower] == 0) phases_[follower].begin();
  }
  end_part();
}

void ProgramRunner::end_part() const {
  if (on_end_ && is_finished()) on_end_();
}

bool ProgramRunner::is_on_network() const {
  return !flows_.is_finished() || std::ranges::any_of(phases_, [](const PhaseRunner& phase) {
    return phase.outcome().start && !phase.outcome().finish;
  });
}

std::vector<PhaseOutcome> ProgramRunner::close_books() {
  std::vector<PhaseOutcome> outcomes;
  for (PhaseRunner& phase : phases_) {
    phase.close_books();
    outcomes.push_back(phase.outcome());
  }
  return outcomes;
}

Duration ProgramRunner::completion() const { return std::max(last_end_, flows_.last_arrival()); }

Duration ProgramRunner::bound() const {
  const Duration busiest = stage_.world.least_time(stage_.ledger.load.wire_bytes);
  return std::max({chain_bound_, busiest, flows_.bound()});
}

}  // namespace fabricscope::traffic
