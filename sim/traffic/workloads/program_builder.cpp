#include "sim/traffic/workloads/program_builder.h"

#include <fmt/core.h>

#include <algorithm>

namespace fabricscope {

RankGroups strided_groups(std::span<const NodeId> ranks, std::size_t size, std::size_t stride) {
  RankGroups groups(ranks.size() / size);
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    groups[rank / (size * stride) * stride + rank % stride].push_back(ranks[rank]);
  return groups;
}

std::shared_ptr<const Exchange> no_exchange(RankGroups groups) {
  return std::make_shared<Exchange>(Exchange{std::move(groups)});
}

std::uint32_t ProgramBuilder::add(Phase phase) {
  if (program_.phases.size() == max_generated_phase_count)
    throw InputError(
        fmt::format("the workload has over {} phases; use fewer ranks, layers or "
                    "micro-batches",
                    max_generated_phase_count));
  if (exchanges_.insert(phase.exchange.get()).second)
    for (const auto& step : phase.exchange->schedule.steps) held_flow_count_ += step.size();
  if (held_flow_count_ > 4 * max_step_flow_count)
    throw InputError(fmt::format("the workload has over {} distinct flows; use fewer ranks",
                                 4 * max_step_flow_count));
  if ((compute_ns_ += to_ns(phase.compute)) > 4e15)
    throw InputError("the workload's compute times add up to over 46 days; check their unit");
  std::erase(phase.after, no_phase);
  program_.phases.push_back(std::move(phase));
  return static_cast<std::uint32_t>(program_.phases.size() - 1);
}

void ProgramBuilder::add_wait(std::uint32_t phase, std::uint32_t earlier) {
  program_.phases[phase].after.push_back(earlier);
}

void ProgramBuilder::tally(std::string_view name, std::uint64_t size_bytes, std::uint64_t count) {
  std::vector<OperationTally>& tallies = program_.operations;
  auto found = std::ranges::find(tallies, name, &OperationTally::name);
  if (found == tallies.end()) found = tallies.insert(found, {std::string(name)});
  found->count += count;
  found->size_bytes += count * size_bytes;
}

void ProgramBuilder::warn(std::string warning) {
  if (std::ranges::count(program_.warnings, warning) == 0)
    program_.warnings.push_back(std::move(warning));
}

}  // namespace fabricscope
