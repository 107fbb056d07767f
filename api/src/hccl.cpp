#include <fabricscope/hccl.h>

#include "api/src/access.h"
#include "topologies/import/hccl/rank_graph.h"

namespace fabricscope::v1 {

struct RankGraph::State {
  hccl::RankGraph graph;

  std::vector<std::string> names_of(const std::vector<NodeId>& nodes) const {
    return converted(nodes, [&](NodeId node) { return graph.topology().node(node).name; });
  }

  NetInstance outside(const hccl::NetInstance& instance) const {
    return {instance.id, instance.net_type, names_of(instance.ranks), names_of(instance.fabrics),
            converted(instance.topo_instances, [&](const hccl::TopoInstance& part) {
              return TopoInstance{part.id, part.topo_type, names_of(part.ranks)};
            })};
  }
};

RankGraph::RankGraph(const Fabric& fabric)
    : state_(with_public_errors([&] {
        return std::make_shared<State>(State{hccl::RankGraph(Access::inside(fabric).topology)});
      })) {}

std::vector<std::uint32_t> RankGraph::layers() const { return state_->graph.layers(); }

std::vector<NetInstance> RankGraph::instances(std::uint32_t layer) const {
  return converted(state_->graph.instances(layer),
                   [&](const hccl::NetInstance& instance) { return state_->outside(instance); });
}

std::optional<NetInstance> RankGraph::instance_of(const std::string& rank,
                                                  std::uint32_t layer) const {
  return with_public_errors([&] {
    const hccl::NetInstance* instance =
        state_->graph.instance_of(state_->graph.topology().endpoint_named(rank), layer);
    return instance != nullptr ? std::optional(state_->outside(*instance)) : std::nullopt;
  });
}

std::vector<RankPath> RankGraph::paths(std::uint32_t layer, const std::string& src,
                                       const std::string& dst) const {
  const Topology& topology = state_->graph.topology();
  const auto end_of = [](const hccl::Interface& end) {
    return RankInterface{end.address, end.ports, end.position};
  };
  return with_public_errors([&] {
    return converted(
        state_->graph.paths(layer, topology.endpoint_named(src), topology.endpoint_named(dst)),
        [&](const hccl::RankPath& path) {
          return RankPath{
              converted(path.links, [&](LinkId link) { return topology.link(link).name; }),
              path.fabric ? topology.node(*path.fabric).name : "",
              path.via_local_id,
              path.protocols,
              path.direction,
              path.hop_count,
              end_of(path.source),
              end_of(path.target)};
        });
  });
}

}  // namespace fabricscope::v1
