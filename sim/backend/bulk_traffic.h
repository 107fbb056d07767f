#pragma once

#include <map>

#include "sim/backend/queue_model.h"
#include "sim/sharing/flow_network.h"

namespace fabricscope {

/// The flows that run beside the probes, on a fabric whose faults decide its capacities.
class BulkTraffic {
 public:
  BulkTraffic(Engine& engine, const Fabric& fabric, std::uint64_t hash_seed);

  FlowNetwork& network() { return network_; }

  /// Endless flows that belong to a fault.
  void start(std::uint64_t fault_id, std::span<const Path> paths);
  void stop(std::uint64_t fault_id);
  /// Gives each arc the capacity that the faults leave it.
  void follow(const FaultState& faults);

  /// Whether a rate may have changed since the last call of load().
  bool has_changed() const { return network_.version() != version_; }
  TrafficLoad load();

 private:
  const Topology& topology_;
  FlowNetwork network_;
  std::multimap<std::uint64_t, FlowNetwork::EndlessId> fault_flows_;
  std::vector<ArcId> affected_arcs_;
  std::uint64_t version_ = 0;
};

}  // namespace fabricscope
