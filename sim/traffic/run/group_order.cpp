#include "sim/traffic/run/group_order.h"

#include <algorithm>

#include "model/basics/sort_unique.h"

namespace fabricscope::traffic {

std::uint64_t part_count_of(const TrafficProgram& program) {
  std::uint64_t count = 0;
  for (const Phase& phase : program.phases) count += phase.exchange->groups.size();
  return count;
}

GroupOrder::GroupOrder(const TrafficProgram& program, bool in_lockstep)
    : program_(program),
      edges_(program.phases.size()),
      outcomes_(program.phases.size()),
      finished_counts_(program.phases.size()) {
  for (const Phase& phase : program.phases)
    offsets_.push_back(offsets_.back() + (in_lockstep ? 1 : phase.exchange->groups.size()));
  wait_counts_.resize(part_count());
  ready_bounds_.resize(part_count());
  for (std::uint32_t later = 0; later < program.phases.size(); ++later) {
    for (const std::uint32_t earlier : program.phases[later].after) {
      const Followers& followers = followers_of(earlier, later);
      edges_[earlier].push_back({later, &followers});
      for (const auto& groups : followers)
        for (const std::uint32_t group : groups) ++wait_counts_[offsets_[later] + group];
    }
  }
}

const GroupOrder::Followers& GroupOrder::followers_of(std::uint32_t earlier, std::uint32_t later) {
  if (group_count(earlier) == 1 && group_count(later) == 1) return one_to_one_;
  const Exchange& first = *program_.phases[earlier].exchange;
  const Exchange& second = *program_.phases[later].exchange;
  const auto [place, is_new] = followers_.try_emplace({&first, &second}, first.groups.size());
  Followers& followers = place->second;
  if (!is_new) return followers;
  const std::vector<std::uint32_t> numbers = group_numbers(first.groups);
  for (std::uint32_t group = 0; group < second.groups.size(); ++group) {
    std::vector<std::uint32_t> awaited;
    for (const NodeId rank : second.groups[group])
      if (rank < numbers.size() && numbers[rank] != in_no_group) awaited.push_back(numbers[rank]);
    sort_unique(awaited);
    for (const std::uint32_t other : awaited) followers[other].push_back(group);
    if (awaited.empty())
      for (auto& groups : followers) groups.push_back(group);
  }
  return followers;
}

std::vector<Part> GroupOrder::first_parts() const {
  std::vector<Part> parts;
  for (std::uint32_t phase = 0; phase < program_.phases.size(); ++phase)
    if (program_.phases[phase].after.empty())
      for (std::uint32_t group = 0; group < group_count(phase); ++group)
        parts.push_back({phase, group});
  return parts;
}

void GroupOrder::end(Part part, const PhaseOutcome& outcome, std::vector<Part>& ready) {
  PhaseOutcome& all = outcomes_[part.phase];
  if (outcome.start && (!all.start || outcome.start < all.start)) all.start = outcome.start;
  // The last group to end knows the load of all.
  if (outcome.bottleneck) all.bottleneck = outcome.bottleneck;
  all.time = std::max(all.time, outcome.time);
  all.bound = std::max(all.bound, outcome.bound);
  if (!outcome.finish) return;

  all.finish = std::max(all.finish, outcome.finish);
  ++finished_counts_[part.phase];
  ++finished_count_;
  last_end_ = std::max(last_end_, *outcome.finish);
  const Duration bound = ready_bounds_[offsets_[part.phase] + part.group] +
                         program_.phases[part.phase].compute + outcome.bound;
  chain_bound_ = std::max(chain_bound_, bound);
  for (const Edge& edge : edges_[part.phase]) {
    for (const std::uint32_t group : (*edge.followers)[part.group]) {
      const std::size_t index = offsets_[edge.phase] + group;
      ready_bounds_[index] = std::max(ready_bounds_[index], bound);
      if (--wait_counts_[index] == 0) ready.push_back({edge.phase, group});
    }
  }
}

std::vector<PhaseOutcome> GroupOrder::outcomes() const {
  std::vector<PhaseOutcome> outcomes = outcomes_;
  for (std::uint32_t phase = 0; phase < outcomes.size(); ++phase)
    if (finished_counts_[phase] < group_count(phase)) outcomes[phase].finish.reset();
  return outcomes;
}

}  // namespace fabricscope::traffic
