#include "sim/traffic/run/program_runner.h"

#include <algorithm>

namespace fabricscope::traffic {

ProgramRunner::ProgramRunner(Stage stage, const TrafficProgram& program)
    : stage_(std::move(stage)),
      program_(program),
      flows_(stage_.engine, stage_.network, stage_.ledger, program.flows),
      followers_(program.phases.size()),
      ready_bounds_(program.phases.size()) {
  for (std::uint32_t i = 0; i < program.phases.size(); ++i) {
    const Phase& phase = program.phases[i];
    phases_.emplace_back(stage_, phase, i, [this, i] { end_phase(i); });
    wait_counts_.push_back(phase.after.size());
    for (const std::uint32_t earlier : phase.after) followers_[earlier].push_back(i);
    if (phase.after.empty()) phases_.back().begin();
  }
}

void ProgramRunner::end_phase(std::uint32_t index) {
  ++ended_count_;
  last_end_ = stage_.engine.now();
  const Duration bound =
      ready_bounds_[index] + program_.phases[index].compute + phases_[index].outcome().bound;
  chain_bound_ = std::max(chain_bound_, bound);
  for (const std::uint32_t follower : followers_[index]) {
    ready_bounds_[follower] = std::max(ready_bounds_[follower], bound);
    if (--wait_counts_[follower] == 0) phases_[follower].begin();
  }
}

bool ProgramRunner::has_timer() const {
  return flows_.has_timer() || std::ranges::any_of(phases_, &PhaseRunner::has_timer);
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
  const Duration busiest = from_ns(stage_.network.resources().busiest(stage_.ledger.load).time_ns);
  return std::max({chain_bound_, busiest, flows_.bound()});
}

}  // namespace fabricscope::traffic
