#include "sim/traffic/run/program_runner.h"

#include <algorithm>

namespace fabricscope::traffic {

bool fits_group_by_group(const TrafficProgram& program, const Topology& topology) {
  constexpr std::uint64_t most_flows = 200'000;
  // Each group keeps a tally of all links.
  constexpr std::uint64_t most_tally_entries = 50'000'000;
  const std::uint64_t part_count = part_count_of(program);
  return program.flow_count() + part_count <= most_flows &&
         part_count * topology.arc_count() <= most_tally_entries;
}

ProgramRunner::ProgramRunner(Stage& stage, const TrafficProgram& program, bool in_lockstep,
                             std::function<void()> on_end)
    : stage_(stage),
      program_(program),
      on_end_(std::move(on_end)),
      flows_(stage, program.flows, active_count_, [this] { end_if_finished(); }),
      order_(program, in_lockstep) {
  for (const Part part : order_.first_parts()) begin(part);
}

void ProgramRunner::begin(Part part) {
  const Phase& phase = program_.phases[part.phase];
  const Schedule* schedule = &phase.exchange->schedule;
  if (order_.group_count(part.phase) > 1) {
    std::vector<Schedule>& parts = group_schedules_[phase.exchange.get()];
    if (parts.empty()) parts = split_by_group(*schedule, phase.exchange->groups);
    schedule = &parts[part.group];
  }
  running_[part] = std::make_unique<PhaseRunner>(stage_, phase, *schedule, part.phase,
                                                 active_count_, [this, part] { end(part); });
  if (const std::uint32_t count = order_.group_count(part.phase); count > 1) {
    SharedLoad& shared = shared_loads_[part.phase];
    running_[part]->share_load(shared.load);
    if (++shared.begun_count == count) shared_loads_.erase(part.phase);
  }
  running_[part]->begin();
}

void ProgramRunner::end(Part part) {
  ended_ = std::move(running_.extract(part).mapped());
  std::vector<Part> ready;
  order_.end(part, ended_->outcome(), ready);
  for (const Part follower : ready) begin(follower);
  end_if_finished();
}

void ProgramRunner::end_if_finished() const {
  if (on_end_ && is_finished()) on_end_();
}

bool ProgramRunner::is_on_network() const {
  return !flows_.is_finished() || std::ranges::any_of(running_, [](const auto& entry) {
    return entry.second->outcome().start.has_value();
  });
}

std::vector<PhaseOutcome> ProgramRunner::close_books() {
  std::vector<Part> none;
  for (const auto& [part, runner] : running_) {
    runner->close_books();
    order_.end(part, runner->outcome(), none);
  }
  return order_.outcomes();
}

Duration ProgramRunner::completion() const {
  return std::max(order_.last_end(), flows_.last_arrival());
}

Duration ProgramRunner::bound() const {
  const Duration busiest = stage_.world.least_time(stage_.ledger.load.wire_bytes);
  return std::max({order_.chain_bound(), busiest, flows_.bound()});
}

}  // namespace fabricscope::traffic
