#include "analysis/planning/binder.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "analysis/coverage/coverage.h"
#include "model/basics/random.h"
#include "model/routing/router.h"
#include "sim/backend/sim_backend.h"
#include "tests/support/files.h"
#include "topologies/generators/generate.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

/// Traces by a router that the test can ask too, with no faults but those that it is told.
class TracedFabric final : public ProbeBackend {
 public:
  explicit TracedFabric(const std::string& spec,
                        SwitchAddressing addressing = SwitchAddressing::per_port)
      : fabric(with_addresses(load_fabric({spec}), addressing)), router(fabric, 7) {}

  Capabilities capabilities() const override { return abilities; }
  std::vector<EndpointInfo> endpoints() override {
    std::vector<EndpointInfo> infos;
    for (const NodeId node : fabric.topology->endpoints()) {
      infos.push_back({.name = name_prefix + fabric.topology->node(node).name});
      for (const PlaneId plane : fabric.topology->planes_of(node))
        infos.back().interfaces.push_back({plane, "", source_ports});
    }
    return infos;
  }
  std::vector<Trace> trace(std::span<const TraceRequest> requests) override {
    ++batch_count;
    const Topology& topology = *fabric.topology;
    std::vector<Trace> traces;
    for (const auto& [src, dst, sport] : requests) {
      Trace& trace = traces.emplace_back();
      const NodeId source = topology.endpoints()[src.endpoint];
      if (source == dead_agent) trace.status = ProbeStatus::source_down;
      Path path = router.route({source, topology.endpoints()[dst.endpoint], src.plane, sport});
      if (!abilities.destination_answers && !path.empty()) path.pop_back();
      for (std::size_t hop = 0; hop < path.size() && link_of(path[hop]) != cut_link; ++hop) {
        if (random_.chance(silence) || topology.head(path[hop]) == silent_switch) continue;
        trace.hops.resize(hop);
        trace.hops.emplace_back(topology.head_address(path[hop]));
      }
    }
    return traces;
  }
  std::vector<ProbeResult> run(std::span<const Probe> /*probes*/,
                               const BatchTiming& /*timing*/) override {
    return {};
  }
  std::vector<CounterSample> read_counters() override { return {}; }
  Instant now() const override { return {}; }
  void wait_until(Instant /*moment*/) override {}

  void converge_without(std::vector<LinkId> links) {
    router = Router({fabric.topology, fabric.paths->without(links)}, 7);
  }
  Path way(NodeId src, NodeId dst, const Path& planned, std::optional<SourcePort> port) const {
    return router.route({src, dst, fabric.topology->plane(planned.front()), port.value_or(0)});
  }
  /// Whether the ports of every probe really take its paths, and ids ascend.
  bool confirms(std::span<const PlannedProbe> probes) const {
    return std::all_of(probes.begin(), probes.end(), [&](const PlannedProbe& probe) {
      return probe.sport && probe.reply_sport &&
             (&probe == probes.data() || (&probe)[-1].id < probe.id) &&
             way(probe.src, probe.dst, probe.path, probe.sport) == probe.path &&
             way(probe.dst, probe.src, probe.path, probe.reply_sport) == probe.reply_path;
    });
  }

  Fabric fabric;
  Router router;
  Capabilities abilities;
  std::string name_prefix;
  std::vector<SourcePort> source_ports;
  double silence = 0;
  std::optional<NodeId> silent_switch;
  std::optional<NodeId> dead_agent;
  std::optional<LinkId> cut_link;
  std::uint32_t batch_count = 0;

 private:
  Random random_{3};
};

constexpr const char* eight_spines = "spine-leaf:leaves=6,spines=8,nics_per_leaf=6";

void expect_complete(const TracedFabric& backend, const Binding& binding,
                     std::uint32_t missing = 0) {
  EXPECT_TRUE(backend.confirms(binding.probes));
  const Coverage coverage = measure_coverage(backend.fabric, binding.probes);
  EXPECT_EQ(coverage.rank, coverage.max_rank - missing);
  EXPECT_EQ(coverage.uncovered_directions.size(), 2 * missing);
}

std::vector<LinkId> uncrossed_links(const TracedFabric& backend, const Binding& binding) {
  std::set<LinkId> crossed;
  for (const PlannedProbe& probe : binding.probes)
    for (const Path* path : {&probe.path, &probe.reply_path})
      for (const ArcId arc : *path) crossed.insert(link_of(arc));
  std::vector<LinkId> links;
  for (LinkId link = 0; link < backend.fabric.topology->link_count(); ++link)
    if (!crossed.contains(link)) links.push_back(link);
  return links;
}

TEST(Binder, BindsEveryPlannedPathInFewBatches) {
  for (const char* spec : {eight_spines, "fat-tree:k=4", "hammingmesh:board=2x2,grid=3x3,planes=2",
                           "torus:dims=2x3", "sg2262-cube", "sg2262-clos:chips=6",
                           "sg2262-lowcost-clos-clos:clusters=3,chips_per_cluster=4"}) {
    SCOPED_TRACE(spec);
    TracedFabric backend(spec_with(spec, "probe_routing", "pinned"));
    backend.abilities.destination_answers = true;
    const Plan plan = make_plan(backend.fabric).plan;
    const Binding binding = Binder(backend.fabric, backend).bind_plan(plan);
    EXPECT_TRUE(binding.dropped.empty());
    EXPECT_EQ(binding.next_id, plan.probes.size());
    expect_complete(backend, binding);
    EXPECT_LE(backend.batch_count, 12);
  }
}

TEST(Binder, SpendsAboutOneTracePerPathOfAPairAndOneToCheckASavedPort) {
  TracedFabric backend(eight_spines);
  Binder binder(backend.fabric, backend);
  const Binding binding = binder.bind_plan(make_plan(backend.fabric).plan);
  // 48 probes across the spines, two ways each, 8 paths a way. Those within a leaf need none.
  EXPECT_LE(binder.trace_count(), 48 * 2 * 8 * 1.5);
  Binder again(backend.fabric, backend);
  expect_complete(backend, again.bind_plan({backend.fabric.topology, binding.probes}));
  EXPECT_EQ(again.trace_count(), 2 * binding.probes.size());

  backend.router = Router(backend.fabric, 8);
  expect_complete(backend, again.bind_plan({backend.fabric.topology, binding.probes}));
}

TEST(Binder, NeverTakesASilentHopForTheWantedOne) {
  TracedFabric backend("spine-leaf:leaves=4,spines=4,nics_per_leaf=3,parallel_links=2");
  backend.silence = 0.3;
  expect_complete(backend,
                  Binder(backend.fabric, backend).bind_plan(make_plan(backend.fabric).plan));

  // The address that the next leaf answers from still shows which spine a packet came through.
  TracedFabric quiet(eight_spines);
  quiet.silent_switch = quiet.fabric.topology->node_named("spine3");
  expect_complete(quiet, Binder(quiet.fabric, quiet).bind_plan(make_plan(quiet.fabric).plan));
}

TEST(Binder, ReplansAroundASmallPoolOfPorts) {
  for (const int port_count : {4, 8, 16}) {
    TracedFabric backend(eight_spines);
    for (int index = 0; index < port_count; ++index)
      backend.source_ports.push_back(static_cast<SourcePort>(50000 + 37 * index));
    const Plan plan = make_plan(backend.fabric).plan;
    const Binding binding = Binder(backend.fabric, backend).bind_plan(plan);
    ASSERT_FALSE(binding.dropped.empty());
    expect_complete(backend, binding);
    EXPECT_LE(binding.probes.size(), plan.probes.size() * 11 / 10);
    for (const PlannedProbe& probe : binding.probes) {
      EXPECT_EQ(std::count(backend.source_ports.begin(), backend.source_ports.end(), probe.sport),
                1);
      if (probe.id >= plan.probes.size()) continue;
      EXPECT_EQ(probe.path, plan.probes[probe.id].path);
    }
  }
}

TEST(Binder, TradesPathsWhereAPairHasVeryMany) {
  TracedFabric backend("spine-leaf:leaves=3,spines=100,nics_per_leaf=20");
  Binder binder(backend.fabric, backend);
  const Binding binding = binder.bind_plan(make_plan(backend.fabric).plan);
  expect_complete(backend, binding);
  EXPECT_EQ(binding.probes.size(), 360);
  EXPECT_LT(binder.trace_count(), 300 * 2 * 100 * 0.7);
}

TEST(Binder, BuildsAMinimalPlanFromThePathsThatTracesGive) {
  for (const char* spec : {"spine-leaf:leaves=7,spines=32,nics_per_leaf=16", "fat-tree:k=12",
                           "spine-leaf:leaves=5,spines=40,nics_per_leaf=1"}) {
    SCOPED_TRACE(spec);
    TracedFabric backend(spec);
    const Plan plan = make_plan(backend.fabric).plan;
    Binder hunter(backend.fabric, backend);
    hunter.bind_plan(plan);
    Binder trader(backend.fabric, backend);
    const Binding binding = trader.bind_plan(plan, PlannedPaths::traded);
    expect_complete(backend, binding);
    EXPECT_TRUE(binding.dropped.empty());
    EXPECT_EQ(binding.probes.size(), plan.probes.size());
    // The probes between lone NICs share their pairs, and so their traces, either way.
    const bool are_lone = backend.fabric.topology->endpoints().size() == 5;
    EXPECT_LT(trader.trace_count(), hunter.trace_count() * (are_lone ? 12 : 6) / 10);
  }
}

TEST(Binder, TradesAroundADeadLinkADeadAgentAndFewPorts) {
  TracedFabric backend("spine-leaf:leaves=6,spines=16,nics_per_leaf=6");
  const Plan plan = make_plan(backend.fabric).plan;
  const auto bind = [&] {
    return Binder(backend.fabric, backend).bind_plan(plan, PlannedPaths::traded);
  };
  const LinkId link = backend.fabric.topology->link_named("leaf1--spine2");
  backend.converge_without({link});
  EXPECT_EQ(uncrossed_links(backend, bind()), std::vector{link});
  expect_complete(backend, bind(), 1);
  backend.converge_without({});
  backend.dead_agent = backend.fabric.topology->endpoint_named("nic7");
  expect_complete(backend, bind());
  backend.dead_agent.reset();
  for (SourcePort port = 50000; port < 50008; ++port) backend.source_ports.push_back(port);
  expect_complete(backend, bind());
}

TEST(Binder, HashesWhatItCannotPinWithoutSteeringOrTracing) {
  for (const Capabilities& abilities : {Capabilities{.can_trace = false}, {.can_steer = false}}) {
    TracedFabric backend(eight_spines);
    backend.abilities = abilities;
    const Binding binding =
        Binder(backend.fabric, backend).bind_plan(make_plan(backend.fabric).plan);
    for (const PlannedProbe& probe : binding.probes)
      EXPECT_EQ(probe.footprint, probe.path.size() == 2 ? Footprint::pinned : Footprint::hashed);
    const Coverage coverage = measure_coverage(backend.fabric, binding.probes);
    EXPECT_EQ(coverage.covered_count, 36);
    EXPECT_EQ(coverage.unverified.size(), 48);
    EXPECT_EQ(coverage.ambiguous_groups.size(), 6);
    EXPECT_EQ(backend.batch_count, 0);
  }
}

TEST(Binder, LeavesOutALinkThatNoTraceCrossesAndKeepsTheRest) {
  TracedFabric backend(eight_spines);
  const LinkId link = backend.fabric.topology->link_named("leaf1--spine2");
  backend.cut_link = link;
  const Binding binding = Binder(backend.fabric, backend).bind_plan(make_plan(backend.fabric).plan);
  EXPECT_EQ(uncrossed_links(backend, binding), std::vector{link});
  expect_complete(backend, binding, 1);
}

TEST(Binder, MovesTheUplinkProbesOfADeadAgentToItsNeighbours) {
  TracedFabric backend(eight_spines);
  backend.dead_agent = backend.fabric.topology->endpoint_named("nic7");
  const Binding binding = Binder(backend.fabric, backend).bind_plan(make_plan(backend.fabric).plan);
  EXPECT_FALSE(binding.dropped.empty());
  EXPECT_TRUE(uncrossed_links(backend, binding).empty());
  expect_complete(backend, binding);
}

TEST(Binder, FollowsALinkDownAndUpAgainUnderNewIds) {
  TracedFabric backend(eight_spines);
  Binder binder(backend.fabric, backend);
  const Binding first = binder.bind_plan(make_plan(backend.fabric).plan);
  const LinkId link = backend.fabric.topology->link_named("leaf1--spine2");
  backend.converge_without({link});
  const std::vector<TracedProbe> traced = binder.retrace(first.probes);
  for (std::size_t index = 0; index < traced.size(); ++index) {
    const PlannedProbe& probe = first.probes[index];
    EXPECT_EQ(traced[index].is_stale, !backend.confirms(std::span(&probe, 1)));
    EXPECT_EQ(traced[index].path, backend.way(probe.src, probe.dst, probe.path, probe.sport));
    EXPECT_EQ(traced[index].reached_count, probe.path.size() - 1);
  }
  const Binding second = binder.replan(first.probes, {.down_links = {link}}, 500);
  expect_complete(backend, second, 1);
  for (const PlannedProbe& probe : second.probes) {
    if (probe.id >= 500) continue;
    EXPECT_EQ(probe.sport, first.probes[probe.id].sport);
  }
  backend.converge_without({});
  const Binding third = binder.replan(second.probes, {}, second.next_id);
  expect_complete(backend, third);
  EXPECT_EQ(third.probes.size(), first.probes.size());
}

TEST(Binder, ReadsADetourThatTheUsualRoutesDoNotHave) {
  TracedFabric backend("torus:dims=5x5");
  Binder binder(backend.fabric, backend);
  const PlannedProbe probe = binder.bind_plan(make_plan(backend.fabric).plan).probes.front();
  backend.converge_without({link_of(probe.path.front())});
  const TracedProbe traced = binder.retrace(std::span(&probe, 1)).front();
  EXPECT_TRUE(traced.is_stale);
  EXPECT_EQ(traced.path, backend.way(probe.src, probe.dst, probe.path, probe.sport));
}

TEST(Binder, BindsFollowUpsAcrossAnyDirection) {
  TracedFabric backend("fat-tree:k=4");
  Binder binder(backend.fabric, backend);
  for (ArcId arc = 0; arc < backend.fabric.topology->arc_count(); ++arc) {
    std::vector<PlannedProbe> probes = binder.probes_across(arc, 3);
    ASSERT_EQ(probes.size(), 3);
    binder.bind(probes);
    for (const PlannedProbe& probe : probes) {
      EXPECT_EQ(std::count(probe.path.begin(), probe.path.end(), arc), 1);
      EXPECT_TRUE(backend.confirms(std::span(&probe, 1)));
      for (const SourcePort port : binder.spare_ports(probe.path))
        EXPECT_EQ(backend.way(probe.src, probe.dst, probe.path, port), probe.path);
    }
    const std::uint64_t trace_count = binder.trace_count();
    probes.front().reply_path.clear();
    binder.bind(probes);
    EXPECT_TRUE(binder.probe_for(probes.front(), 1).one_way);
    EXPECT_EQ(binder.trace_count(), trace_count);
  }
}

TEST(Binder, ReachesMostCablesOfBundlesAndClaimsNone) {
  TracedFabric backend("spine-leaf:leaves=6,spines=4,nics_per_leaf=4,parallel_links=2",
                       SwitchAddressing::per_switch);
  const Binding binding = Binder(backend.fabric, backend).bind_plan(make_plan(backend.fabric).plan);
  EXPECT_TRUE(binding.dropped.empty());
  std::set<ArcId> crossed;
  for (const PlannedProbe& probe : binding.probes) {
    for (const ArcId arc : backend.way(probe.src, probe.dst, probe.path, probe.sport))
      crossed.insert(arc);
    for (const ArcId arc : backend.way(probe.dst, probe.src, probe.path, probe.reply_sport))
      crossed.insert(arc);
  }
  EXPECT_GE(crossed.size(), 2 * 24 + 2 * 48 * 0.92);
  const Coverage coverage = measure_coverage(backend.fabric, binding.probes);
  EXPECT_EQ(coverage.covered_count, 24);
  EXPECT_EQ(coverage.unverified.size(), 48);
  EXPECT_EQ(coverage.ambiguous_groups.size(), 24);
}

TEST(Binder, LeavesAPlanLimitedOnPurposeLimited) {
  TracedFabric backend(eight_spines);
  backend.source_ports = {50000, 50001, 50002, 50003, 50004, 50005};
  const NodeId excluded = backend.fabric.topology->endpoint_named("nic3");
  const Plan plan =
      make_plan(backend.fabric, {.max_sends_per_endpoint = 2, .outage = {{}, {excluded}}}).plan;
  const Binding binding = Binder(backend.fabric, backend).bind_plan(plan);
  EXPECT_EQ(measure_coverage(backend.fabric, binding.probes).rank, plan.probes.size());
  for (const PlannedProbe& probe : binding.probes)
    EXPECT_TRUE(probe.src != excluded && probe.dst != excluded);
}

TEST(Binder, SaysWhenNoEndpointNameMatches) {
  TracedFabric backend(eight_spines);
  backend.name_prefix = "host/";
  const Plan plan = make_plan(backend.fabric).plan;
  EXPECT_NE(
      input_error_of([&] { Binder(backend.fabric, backend).bind_plan(plan); }).find("'host/nic0'"),
      std::string::npos);
}

TEST(Binder, WaitsForSwitchesThatRationTheirAnswers) {
  SimBackend backend(load_fabric({eight_spines}),
                     {.tracing = {.answers_per_second = 5, .answer_burst_count = 5}});
  const Binding binding =
      Binder(backend.fabric(), backend).bind_plan(make_plan(backend.fabric()).plan);
  EXPECT_EQ(measure_coverage(backend.fabric(), binding.probes).identifiable_count, 84);
  EXPECT_LT(backend.now(), Instant(std::chrono::minutes(2)));
}

}  // namespace
}  // namespace fabricscope
