#include "sim/traffic/patterns/step_estimator.h"

#include <algorithm>
#include <utility>

namespace fabricscope {

StepEstimator::StepEstimator(const Fabric& fabric, std::uint64_t hash_seed)
    : physics_(fabric.topology->physics()),
      resources_(fabric),
      finder_(fabric.dealt(), resources_, hash_seed),
      timing_(physics_, finder_) {}

void StepEstimator::set_failed(std::span<const LinkId> links) {
  failed_.assign(links.begin(), links.end());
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
  // Only where a destination has this many senders do the ways to it repay exploring them all.
  constexpr std::size_t many_senders = 1000;
  finder_.set_wholesale(flows.size() > many_senders && flows[many_senders].dst == flows[0].dst);
  std::uint64_t last_kind = 0;
  for (const Flow& flow : flows) {
    if (!finder_.find(flow.src, flow.dst, flow.sport, route_)) {
      ++estimate_.unroutable_count;
      continue;
    }
    finder_.spread(route_, wire_bytes_of(flow, physics_));
    const std::uint64_t kind = route_.ways.shape + flow.size_bytes;
    if (std::exchange(last_kind, kind) != kind)
      estimate_.tail_ns = std::max(estimate_.tail_ns, timing_.of(route_, flow.size_bytes).tail_ns);
  }
  finder_.set_wholesale(false);
}

void StepEstimator::add_load(std::span<const Flow> flows) {
  if (std::exchange(has_summaries_, false)) finder_.drop_summaries();
  finder_.set_wholesale(true);
  std::uint64_t size_bytes = UINT64_MAX;
  double wire_bytes = 0;
  for (const Flow& flow : flows) {
    if (std::exchange(size_bytes, flow.size_bytes) != flow.size_bytes)
      wire_bytes = wire_bytes_of(flow, physics_);
    if (!finder_.spread({flow.src, flow.dst, 0, flow.sport}, wire_bytes))
      ++estimate_.unroutable_count;
  }
}

StepEstimator::Estimate StepEstimator::take() {
  load_.clear();
  finder_.collect(load_.wire_bytes);
  for (const LinkId link : failed_)
    if (load_.wire_bytes[forward_arc(link)] + load_.wire_bytes[backward_arc(link)] > 0)
      ++estimate_.unroutable_count;
  estimate_.busiest = resources_.busiest(load_);
  return std::exchange(estimate_, {});
}

}  // namespace fabricscope
