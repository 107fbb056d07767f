#include "sim/traffic/phase_rows.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace fabricscope {
namespace {

struct RankSums {
  Duration compute{};
  Duration time{};
  Duration bound{};
  std::uint64_t step_count = 0;

  void add(const RankSums& other) {
    compute += other.compute;
    time += other.time;
    bound += other.bound;
    step_count += other.step_count;
  }
};

void keep_largest(PhaseRow& row, const RankSums& sums) {
  row.compute = std::max(row.compute, sums.compute);
  row.time = std::max(row.time, sums.time);
  row.bound = std::max(row.bound, sums.bound);
  row.step_count = std::max(row.step_count, sums.step_count);
}

PhaseRow row_of(std::span<const std::uint32_t> indices, const TrafficProgram& program,
                std::span<const PhaseOutcome> outcomes) {
  PhaseRow row{outcomes[indices.front()], indices.front()};
  std::unordered_map<const Exchange*, RankSums> by_exchange;
  Duration longest = row.time;
  for (const std::uint32_t index : indices) {
    const Phase& phase = program.phases[index];
    const PhaseOutcome& outcome = outcomes[index];
    by_exchange[phase.exchange.get()].add(
        {phase.compute, outcome.time, outcome.bound, phase.step_count()});
    row.flow_count += phase.flow_count();
    if (outcome.start && (!row.start || outcome.start < row.start)) row.start = outcome.start;
    row.finish = row.finish && outcome.finish ? std::max(row.finish, outcome.finish) : std::nullopt;
    if (outcome.time > longest) row.bottleneck = outcome.bottleneck;
    longest = std::max(longest, outcome.time);
  }
  std::unordered_map<NodeId, RankSums> by_rank;
  for (const auto& [exchange, sums] : by_exchange) {
    keep_largest(row, sums);
    if (by_exchange.size() == 1) break;
    for (const auto& ranks : exchange->groups)
      for (const NodeId rank : ranks) by_rank[rank].add(sums);
  }
  for (const auto& [rank, sums] : by_rank) keep_largest(row, sums);
  return row;
}

}  // namespace

std::vector<PhaseRow> phase_rows(const TrafficProgram& program,
                                 std::span<const PhaseOutcome> outcomes) {
  std::map<std::string_view, std::size_t> numbers;
  std::vector<std::vector<std::uint32_t>> members;
  for (std::uint32_t index = 0; index < program.phases.size(); ++index) {
    const auto [place, is_new] = numbers.try_emplace(program.phases[index].name, members.size());
    if (is_new) members.emplace_back();
    members[place->second].push_back(index);
  }
  std::vector<PhaseRow> rows;
  rows.reserve(members.size());
  for (const auto& indices : members) rows.push_back(row_of(indices, program, outcomes));
  return rows;
}

Duration compute_only_time(const TrafficProgram& program) {
  traffic::GroupOrder order(program, true);
  for (std::vector<traffic::Part> ready = order.first_parts(); !ready.empty();) {
    const traffic::Part part = ready.back();
    ready.pop_back();
    order.end(part, {.finish = Duration()}, ready);
  }
  return order.chain_bound();
}

}  // namespace fabricscope
