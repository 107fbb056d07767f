#include "topologies/sg2262/switch_networks.h"

#include "model/routing/shortest_paths.h"

namespace fabricscope::sg2262 {

SwitchNetworks::SwitchNetworks(const Wiring& wiring, std::span<const LinkId> failed) {
  const Topology& topology = wiring.topology();
  TopologyData data = topology.data();
  for (const NodeId chip : topology.endpoints()) data.nodes[chip].forwards = false;
  const auto graph = std::make_shared<const Topology>(std::move(data));

  const bool is_dynamic = wiring.settings().dynamic;
  std::vector<LinkId> avoided;
  for (const LinkId id : failed)
    if (const Link& link = topology.link(id);
        is_dynamic || (!topology.is_endpoint(link.a) && !topology.is_endpoint(link.b)))
      avoided.push_back(id);
  in_force_ = shortest_paths(graph, avoided);
  if (!is_dynamic && !avoided.empty()) healthy_ = shortest_paths(graph);
}

void SwitchNetworks::next_arcs(NodeId at, NodeId chip, PlaneId plane,
                               std::vector<ArcId>& arcs) const {
  in_force_->next_arcs(at, chip, plane, arcs);
  if (arcs.empty() && healthy_) healthy_->next_arcs(at, chip, plane, arcs);
}

}  // namespace fabricscope::sg2262
