#include "sim/backend/bulk_traffic.h"

#include <utility>

namespace fabricscope {

BulkTraffic::BulkTraffic(Engine& engine, const Fabric& fabric, std::uint64_t hash_seed)
    : topology_(*fabric.topology), network_(engine, fabric, {.hash_seed = hash_seed}) {}

void BulkTraffic::start(std::uint64_t fault_id, std::span<const Path> paths) {
  for (const Path& path : paths) fault_flows_.emplace(fault_id, network_.start_endless(path));
}

void BulkTraffic::stop(std::uint64_t fault_id) {
  const auto [first, last] = fault_flows_.equal_range(fault_id);
  for (auto flow = first; flow != last; ++flow) network_.stop(flow->second);
  fault_flows_.erase(first, last);
}

void BulkTraffic::follow(const FaultState& faults) {
  const std::vector<ArcId> earlier = std::exchange(affected_arcs_, faults.affected_arcs());
  for (const std::span<const ArcId> arcs :
       {std::span(earlier), std::span(std::as_const(affected_arcs_))}) {
    for (const ArcId arc : arcs) {
      const double rate_gbps =
          topology_.link(link_of(arc)).rate_gbps * faults.arc(arc).capacity_fraction();
      if (rate_gbps != network_.capacity_gbps(arc)) network_.set_capacity(arc, rate_gbps);
    }
  }
}

TrafficLoad BulkTraffic::load() {
  TrafficLoad load;
  network_.visit_flows([&](const FlowView& flow) { load.flows.push_back(flow); });
  if (!load.flows.empty()) load.utilisation.resize(topology_.arc_count());
  for (ArcId arc = 0; arc < load.utilisation.size(); ++arc)
    if (const double capacity_gbps = network_.capacity_gbps(arc); capacity_gbps > 0)
      load.utilisation[arc] = network_.load_gbps(arc) / capacity_gbps;
  version_ = network_.version();
  return load;
}

}  // namespace fabricscope
