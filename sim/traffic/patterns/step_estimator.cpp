#include "sim/traffic/patterns/step_estimator.h"

#include <algorithm>
#include <utility>

namespace fabricscope {

StepEstimator::StepEstimator(const Fabric& fabric, std::uint64_t hash_seed)
    : physics_(fabric.topology->physics()),
      resources_(*fabric.topology),
      finder_(fabric, resources_, hash_seed),
      timing_(physics_, finder_) {}

void StepEstimator::set_failed(std::span<const LinkId> links) {
  std::vector<std::uint64_t> marks(resources_.count());
  for (const LinkId link : links) marks[forward_arc(link)] = marks[backward_arc(link)] = 1;
  finder_.set_marks(marks);
}

double StepEstimator::latency_ns(const Flow& flow) {
  return finder_.find(flow.src, flow.dst, flow.sport, route_) ? timing_.of(route_, 1).tail_ns : 0;
}

void StepEstimator::add(std::span<const Flow> flows) {
  std::vector<Flow> sorted;
  if (!std::ranges::is_sorted(flows, {}, &Flow::dst)) {
    sorted.assign(flows.begin(), flows.end());
    std::ranges::stable_sort(sorted, {}, &Flow::dst);
    flows = sorted;
  }
  for (const Flow& flow : flows) {
    if (!finder_.find(flow.src, flow.dst, flow.sport, route_) || route_.ways.marks != 0) {
      ++estimate_.unroutable_count;
      continue;
    }
    finder_.spread(route_, wire_bytes_of(flow, physics_));
    estimate_.tail_ns = std::max(estimate_.tail_ns, timing_.of(route_, flow.size_bytes).tail_ns);
  }
}

StepEstimator::Estimate StepEstimator::take() {
  load_.clear();
  finder_.collect(load_.wire_bytes);
  estimate_.busiest = resources_.busiest(load_);
  return std::exchange(estimate_, {});
}

}  // namespace fabricscope
