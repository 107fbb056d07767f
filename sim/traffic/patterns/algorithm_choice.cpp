#include "sim/traffic/patterns/algorithm_choice.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/basics/error.h"
#include "sim/traffic/patterns/step_estimator.h"

namespace fabricscope {
namespace {

/// No library opens a connection between all pairs of a larger group to reduce.
constexpr std::size_t most_direct_ranks = 32;
/// Worse than any schedule whose flows all have routes.
constexpr double unroutable_ns = 1e30;

}  // namespace

OperationScheduler::OperationScheduler(Fabric fabric, std::uint64_t hash_seed)
    : fabric_(std::move(fabric)), hash_seed_(hash_seed) {}

OperationScheduler::~OperationScheduler() = default;

Schedule OperationScheduler::schedule_all(const Operation& operation,
                                          std::span<const std::vector<NodeId>> groups) const {
  std::vector<Schedule> parts;
  std::uint64_t flow_count = 0;
  for (const auto& ranks : groups) {
    parts.push_back(schedule_of(operation, ranks, topology()));
    if (!parts.back().steps.empty()) check_step_size(flow_count += parts.back().steps[0].size());
  }
  return in_lockstep(std::move(parts));
}

Schedule OperationScheduler::schedule(Operation& operation,
                                      std::span<const std::vector<NodeId>> groups) {
  if (!is_collective(operation.pattern) || operation.algorithm != Algorithm::automatic)
    return schedule_all(operation, groups);
  if (!estimator_) estimator_ = std::make_unique<StepEstimator>(fabric_, hash_seed_);

  Schedule best;
  double best_ns = INFINITY;
  Operation trial = operation;
  using enum Algorithm;
  // The likely winners go first, so that the others are given up early.
  for (const Algorithm algorithm :
       {per_dimension, hierarchical, ring, halving_doubling, direct, tree}) {
    if (algorithm == direct && groups.front().size() > most_direct_ranks) continue;
    trial.algorithm = algorithm;
    Schedule steps;
    try {
      steps = schedule_all(trial, groups);
    } catch (const InputError&) {
      continue;
    }
    const double time_ns = estimate_ns(steps, best_ns);
    if (time_ns >= best_ns * (1 - 1e-9)) continue;
    best_ns = time_ns;
    best = std::move(steps);
    operation.algorithm = algorithm;
  }
  return best;
}

double OperationScheduler::estimate_ns(const Schedule& schedule, double limit_ns) {
  std::vector<double> use_counts(schedule.steps.size());
  for (const Schedule::Run& run : schedule.runs)
    use_counts[run.step] += static_cast<double>(run.repeat_count);
  std::vector<std::pair<double, std::size_t>> heaviest_first;
  for (std::size_t step = 0; step < use_counts.size(); ++step)
    heaviest_first.emplace_back(
        use_counts[step] * static_cast<double>(schedule.steps[step].front().size_bytes), step);
  std::ranges::sort(heaviest_first, std::greater<>());

  double time_ns = 0;
  for (const auto& [weight, step] : heaviest_first) {
    estimator_->add(schedule.steps[step]);
    const StepEstimator::Estimate estimate = estimator_->take();
    if (estimate.unroutable_count > 0) return unroutable_ns;
    time_ns += use_counts[step] * estimate.time_ns();
    if (time_ns > limit_ns) break;
  }
  return time_ns;
}

}  // namespace fabricscope
