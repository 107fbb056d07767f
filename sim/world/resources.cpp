#include "sim/world/resources.h"

#include <algorithm>
#include <map>

#include "model/graph/ports.h"

namespace fabricscope {

FabricResources::FabricResources(const Fabric& fabric) : arc_count_(fabric.topology->arc_count()) {
  const Topology& topology = *fabric.topology;
  for (ArcId arc = 0; arc < arc_count_; ++arc)
    capacities_.push_back(topology.link(link_of(arc)).rate_gbps / 8);
  for (NodeId node = 0; node < topology.node_count(); ++node) add_shared_ports(topology, node);
  first_inner_ = count();
  for (const InnerLink& inner : fabric.paths->inner_links()) {
    port_shares_.resize(arc_count_);
    for (const auto& [arc, weight] : inner.loads) port_shares_[arc].push_back({count(), weight});
    capacities_.push_back(inner.rate_gbps / 8);
    ports_.push_back({inner.loads.front().first, inner.name});
  }
}

void FabricResources::add_shared_ports(const Topology& topology, NodeId node) {
  std::map<std::string_view, std::vector<Share>> holders;
  for (const ArcId arc : topology.arcs_from(node)) {
    const auto ports = tail_ports(topology, arc);
    for (const std::string_view port : ports) {
      std::vector<Share>& arcs = holders[port];
      if (arcs.empty() || arcs.back().resource != arc)
        arcs.push_back({arc, 1.0F / static_cast<float>(ports.size())});
    }
  }
  for (const auto& [port, arcs] : holders) {
    if (arcs.size() < 2) continue;
    port_shares_.resize(arc_count_);
    for (const bool is_inward : {false, true}) {
      const auto directed = [&](ArcId arc) { return is_inward ? opposite(arc) : arc; };
      double capacity = 0;
      for (const auto [arc, weight] : arcs) {
        port_shares_[directed(arc)].push_back({count(), weight});
        capacity = std::max(capacity, capacities_[arc] * weight);
      }
      capacities_.push_back(capacity);
      ports_.push_back(
          {directed(arcs.front().resource), topology.node(node).name + ":" + std::string(port)});
    }
  }
}

ResourceTally FabricResources::busy_ns(const ResourceLoad& load) const {
  ResourceTally busy = load.held_ns;
  for (const ResourceId resource : load.wire_bytes.used())
    busy.add(resource, load.wire_bytes[resource] / capacities_[resource]);
  return busy;
}

FabricResources::Busiest FabricResources::busiest(const ResourceLoad& load) const {
  const ResourceTally busy = busy_ns(load);
  Busiest most{.resource = count()};
  for (const ResourceId resource : busy.used())
    most.time_ns = std::max(most.time_ns, busy[resource]);
  for (const ResourceId resource : busy.used())
    if (busy[resource] >= most.time_ns * (1 - 1e-9))
      most.resource = std::min(most.resource, resource);
  return most;
}

}  // namespace fabricscope
