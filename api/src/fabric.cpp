#include "analysis/coverage/coverage.h"
#include "analysis/planning/planner.h"
#include "api/src/access.h"
#include "model/io/plan_file.h"
#include "model/io/topology_file.h"
#include "topologies/load.h"

namespace fabricscope::v1 {

struct Fabric::State {
  fabricscope::Fabric fabric;
};

Fabric::Fabric(const std::string& spec_or_file, const std::optional<std::string>& hccl_topo_file)
    : state_(with_public_errors([&] {
        return std::make_shared<State>(State{load_fabric({spec_or_file, hccl_topo_file})});
      })) {}

Fabric::Fabric(std::shared_ptr<const State> state) : state_(std::move(state)) {}

const fabricscope::Fabric& Access::inside(const Fabric& fabric) { return fabric.state_->fabric; }

Fabric Access::outside(fabricscope::Fabric fabric) {
  return Fabric(std::make_shared<Fabric::State>(Fabric::State{std::move(fabric)}));
}

std::vector<std::string> Fabric::endpoint_names() const {
  const Topology& topology = *state_->fabric.topology;
  std::vector<std::string> names;
  for (const NodeId id : topology.endpoints()) names.push_back(topology.node(id).name);
  return names;
}

std::vector<std::string> Fabric::link_names() const {
  std::vector<std::string> names;
  for (const fabricscope::Link& link : state_->fabric.topology->data().links)
    names.push_back(link.name);
  return names;
}

std::vector<Path> Fabric::paths(const std::string& src, const std::string& dst,
                                std::size_t limit) const {
  return with_public_errors([&] {
    const Topology& topology = *state_->fabric.topology;
    std::vector<Path> named;
    for (const auto& path : routable_paths(state_->fabric, topology.endpoint_named(src),
                                           topology.endpoint_named(dst), limit))
      named.push_back(fabricscope::link_names(topology, path));
    return named;
  });
}

std::vector<Node> Fabric::nodes() const {
  return converted(state_->fabric.topology->data().nodes, [](const fabricscope::Node& node) {
    return Node{node.name, node.kind == NodeKind::switch_node, node.server, node.domain,
                node.layer};
  });
}

std::vector<Link> Fabric::links() const {
  const Topology& topology = *state_->fabric.topology;
  return converted(topology.data().links, [&](const fabricscope::Link& link) {
    return Link{link.name,
                topology.node(link.a).name,
                topology.node(link.b).name,
                link.a_port,
                link.b_port,
                link.rate_gbps};
  });
}

std::string Fabric::json() const { return topology_json(*state_->fabric.topology); }

struct Plan::State {
  fabricscope::Plan plan;
  Coverage coverage;
};

Plan::Plan(const Fabric& fabric, std::uint32_t redundancy) {
  if (redundancy < 1 || redundancy > max_redundancy)
    throw Error("redundancy must be from 1 to " + std::to_string(max_redundancy));
  state_ = with_public_errors([&] {
    PlanResult result = make_plan(Access::inside(fabric), {.redundancy = redundancy});
    Coverage coverage = measure_coverage(Access::inside(fabric), result.plan.probes,
                                         {.max_rank = result.reachable_rank});
    return std::make_shared<State>(State{std::move(result.plan), std::move(coverage)});
  });
}

std::vector<Probe> Plan::probes() const {
  const Topology& topology = *state_->plan.topology;
  std::vector<Probe> probes;
  for (const PlannedProbe& probe : state_->plan.probes)
    probes.push_back({probe.id, topology.node(probe.src).name, topology.node(probe.dst).name,
                      link_names(topology, probe.path), link_names(topology, probe.reply_path)});
  return probes;
}

std::size_t Plan::identifiable_count() const { return state_->coverage.identifiable_count; }

std::string Plan::json() const { return plan_json(state_->plan, &state_->coverage); }

}  // namespace fabricscope::v1
