#include "sim/traffic/patterns/schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/basics/error.h"

namespace fabricscope {

void check_step_size(std::uint64_t flow_count) {
  if (flow_count > max_step_flow_count)
    throw InputError(fmt::format("{} flows at once are more than the limit of {}; use fewer ranks",
                                 flow_count, max_step_flow_count));
}

void Schedule::add(std::vector<Flow> flows, std::uint64_t repeat_count) {
  if (flows.empty() || repeat_count == 0) return;
  runs.push_back({static_cast<std::uint32_t>(steps.size()), repeat_count});
  steps.push_back(std::move(flows));
}

void Schedule::append(Schedule later) {
  for (const Run& run : later.runs)
    runs.push_back({static_cast<std::uint32_t>(steps.size()) + run.step, run.repeat_count});
  std::ranges::move(later.steps, std::back_inserter(steps));
}

void Schedule::append_reversed() {
  const std::vector<Run> backward(runs.rbegin(), runs.rend());
  for (const Run& run : backward) {
    if (runs.back().step == run.step)
      runs.back().repeat_count += run.repeat_count;
    else
      runs.push_back(run);
  }
}

std::uint64_t Schedule::step_count() const {
  std::uint64_t count = 0;
  for (const Run& run : runs) count += run.repeat_count;
  return count;
}

std::uint64_t Schedule::flow_count() const {
  std::uint64_t count = 0;
  for (const Run& run : runs) count += run.repeat_count * steps[run.step].size();
  return count;
}

std::vector<std::uint32_t> group_numbers(std::span<const std::vector<NodeId>> groups) {
  std::vector<std::uint32_t> numbers;
  for (std::uint32_t group = 0; group < groups.size(); ++group) {
    for (const NodeId rank : groups[group]) {
      if (rank >= numbers.size()) numbers.resize(rank + 1, in_no_group);
      numbers[rank] = group;
    }
  }
  return numbers;
}

std::vector<Schedule> split_by_group(const Schedule& schedule,
                                     std::span<const std::vector<NodeId>> groups) {
  const std::vector<std::uint32_t> numbers = group_numbers(groups);
  std::vector<Schedule> parts(groups.size(), {.cost = schedule.cost});
  // For each step, the groups that have a part in it, and its index in theirs.
  std::vector<std::map<std::uint32_t, std::uint32_t>> places(schedule.steps.size());
  for (std::size_t step = 0; step < places.size(); ++step) {
    for (const Flow& flow : schedule.steps[step]) {
      auto& steps = parts[numbers[flow.src]].steps;
      if (places[step].try_emplace(numbers[flow.src], steps.size()).second) steps.emplace_back();
      steps.back().push_back(flow);
    }
  }
  for (const Schedule::Run& run : schedule.runs)
    for (const auto& [group, step] : places[run.step])
      parts[group].runs.push_back({step, run.repeat_count});
  return parts;
}

Schedule in_lockstep(std::vector<Schedule> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  for (Schedule& part : parts) std::ranges::reverse(part.runs);
  Schedule merged;
  std::map<std::vector<const std::vector<Flow>*>, std::uint32_t> known;
  for (;;) {
    std::vector<const std::vector<Flow>*> pieces;
    std::uint64_t repeat_count = UINT64_MAX;
    for (const Schedule& part : parts) {
      if (part.runs.empty()) continue;
      pieces.push_back(&part.steps[part.runs.back().step]);
      repeat_count = std::min(repeat_count, part.runs.back().repeat_count);
    }
    if (pieces.empty()) return merged;
    for (Schedule& part : parts)
      if (!part.runs.empty() && (part.runs.back().repeat_count -= repeat_count) == 0)
        part.runs.pop_back();

    const auto [place, is_new] = known.try_emplace(pieces, merged.steps.size());
    merged.runs.push_back({place->second, repeat_count});
    if (!is_new) continue;
    std::vector<Flow>& flows = merged.steps.emplace_back();
    for (const auto* piece : pieces) flows.insert(flows.end(), piece->begin(), piece->end());
    check_step_size(flows.size());
  }
}

}  // namespace fabricscope
