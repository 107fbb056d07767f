#include "analysis/diagnosis/replay.h"

#include <algorithm>

#include "analysis/diagnosis/diagnoser.h"
#include "model/routing/shortest_paths.h"

namespace fabricscope {
namespace {

/// Removes the rows up to a round from the front, and returns them.
template <typename Row>
std::span<const Row> take_until(std::span<const Row>& rows, std::uint32_t round) {
  const auto end = std::ranges::upper_bound(rows, round, {}, &Row::round);
  const std::span<const Row> taken(rows.begin(), end);
  rows = rows.subspan(taken.size());
  return taken;
}

}  // namespace

std::span<const Measurement> valid_rows(std::span<const Measurement> rows) {
  const auto voiding = std::find_if(rows.rbegin(), rows.rend(), [](const Measurement& row) {
    return has_strayed({&row, 1});
  });
  if (voiding != rows.rend()) take_until(rows, voiding->round);
  return rows;
}

Diagnosis diagnose(const Plan& plan, std::span<const Measurement> measurements,
                   std::span<const CounterRecord> counters,
                   std::shared_ptr<const PathSpace> routes) {
  if (!routes) routes = shortest_paths(plan.topology);
  diagnosing::Diagnoser diagnoser({plan.topology, std::move(routes)});
  const std::size_t void_count = measurements.size() - valid_rows(measurements).size();
  if (void_count > 0) take_until(counters, measurements[void_count - 1].round);
  measurements = measurements.subspan(void_count);
  while (!measurements.empty()) {
    const std::uint32_t round = measurements.front().round;
    diagnoser.replay_round(plan, take_until(measurements, round), take_until(counters, round));
  }
  return diagnoser.diagnosis();
}

}  // namespace fabricscope
