#include <fabricscope/fabricscope.h>

#include "analysis/coverage/coverage.h"
#include "analysis/diagnosis/replay.h"
#include "analysis/diagnosis/wording.h"
#include "analysis/planning/planner.h"
#include "model/io/plan_file.h"
#include "model/io/recording.h"
#include "model/io/topology_file.h"
#include "topologies/load.h"
#include "topologies/routing/plan_routes.h"

namespace fabricscope::v1 {
namespace {

/// Keeps the internal exception type from crossing the library's boundary.
template <typename Step>
auto with_public_errors(const Step& step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw Error(error.what());
  }
}

}  // namespace

struct Fabric::State {
  fabricscope::Fabric fabric;
};

Fabric::Fabric(const std::string& spec_or_file, const std::optional<std::string>& hccl_topo_file)
    : state_(with_public_errors([&] {
        return std::make_shared<State>(State{load_fabric({spec_or_file, hccl_topo_file})});
      })) {}

std::vector<std::string> Fabric::endpoint_names() const {
  const Topology& topology = *state_->fabric.topology;
  std::vector<std::string> names;
  for (const NodeId id : topology.endpoints()) names.push_back(topology.node(id).name);
  return names;
}

std::vector<std::string> Fabric::link_names() const {
  std::vector<std::string> names;
  for (const Link& link : state_->fabric.topology->data().links) names.push_back(link.name);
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

struct Plan::State {
  fabricscope::Plan plan;
  Coverage coverage;
};

Plan::Plan(const Fabric& fabric, std::uint32_t redundancy) {
  if (redundancy < 1 || redundancy > max_redundancy)
    throw Error("redundancy must be from 1 to " + std::to_string(max_redundancy));
  state_ = with_public_errors([&] {
    PlanResult result = make_plan(fabric.state_->fabric, {.redundancy = redundancy});
    Coverage coverage = measure_coverage(fabric.state_->fabric, result.plan.probes,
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

std::vector<Finding> diagnose(const std::string& plan_file, const std::string& measurements_file,
                              const std::optional<std::string>& counters_file) {
  const Diagnosis diagnosis = with_public_errors([&] {
    const Recording recording = read_recording(plan_file, measurements_file, counters_file);
    return fabricscope::diagnose(recording.plan, recording.measurements, recording.counters,
                                 routes_of(recording.plan));
  });
  std::vector<Finding> findings;
  findings.reserve(diagnosis.findings.size());
  for (const fabricscope::Finding& finding : diagnosis.findings)
    findings.push_back({std::string(name_of(finding.kind)), finding.links, finding.node,
                        finding.confidence, finding.first_round, describe(finding)});
  return findings;
}

}  // namespace fabricscope::v1
