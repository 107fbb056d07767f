#include <gtest/gtest.h>

#include <bitset>
#include <map>

#include "sim/traffic/input/request.h"
#include "sim/traffic/simulation.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

struct ScheduleEffect {
  /// Whose data can have reached each node, one hop a step.
  std::map<NodeId, std::bitset<256>> heard;
  double total_bytes = 0;
};

ScheduleEffect effect_of(const Schedule& schedule, std::span<const NodeId> ranks) {
  ScheduleEffect effect;
  for (const NodeId rank : ranks) effect.heard[rank].set(rank);
  for (const Schedule::Run& run : schedule.runs) {
    for (std::uint64_t repeat = 0; repeat < run.repeat_count; ++repeat) {
      const auto before = effect.heard;
      for (const Flow& flow : schedule.steps[run.step]) {
        effect.heard.at(flow.dst) |= before.at(flow.src);
        effect.total_bytes += static_cast<double>(flow.size_bytes);
      }
    }
  }
  return effect;
}

void expect_complete_and_lean(const Operation& operation, const Topology& topology,
                              std::size_t count) {
  SCOPED_TRACE(std::string(name_of(operation.pattern)) + " " +
               std::string(name_of(operation.algorithm)) + " " + std::to_string(count));
  const auto ranks = topology.endpoints().first(count);
  const ScheduleEffect effect = effect_of(schedule_of(operation, ranks, topology), ranks);
  const bool is_broadcast = operation.pattern == Pattern::broadcast;
  for (const auto& [rank, heard] : effect.heard)
    EXPECT_TRUE(is_broadcast ? heard.test(ranks[1]) : heard.count() == count);

  // Every rank but one must take in the whole buffer, and for all-reduce also give it out.
  const auto others = static_cast<double>(count - 1);
  double buffers = operation.pattern == Pattern::all_reduce ? 2 * others : others;
  if (is_broadcast && operation.algorithm != Algorithm::ring &&
      operation.algorithm != Algorithm::tree)
    buffers += others / static_cast<double>(count);
  EXPECT_NEAR(effect.total_bytes / static_cast<double>(operation.size_bytes), buffers,
              1e-3 * buffers);
}

TEST(Collectives, EveryAlgorithmReachesEveryRankWithTheFewestBytes) {
  const Fabric torus = load_fabric({"torus:dims=4x3x2"});
  const Fabric clos = load_fabric({"spine-leaf:leaves=35,spines=1,nics_per_leaf=2"});
  using enum Algorithm;
  for (const Pattern pattern :
       {Pattern::all_reduce, Pattern::all_gather, Pattern::reduce_scatter, Pattern::broadcast}) {
    const auto operation = [&](Algorithm algorithm) {
      return Operation{pattern, 1 << 24, algorithm, 1};
    };
    for (const std::size_t count : {2, 3, 8, 13, 70}) {
      for (const Algorithm algorithm : {ring, halving_doubling, direct})
        expect_complete_and_lean(operation(algorithm), *clos.topology, count);
      if (pattern == Pattern::all_reduce || pattern == Pattern::broadcast)
        expect_complete_and_lean(operation(tree), *clos.topology, count);
    }
    for (const std::size_t count : {4, 70})
      expect_complete_and_lean(operation(hierarchical), *clos.topology, count);
    for (const std::size_t count : {4, 12, 24})
      expect_complete_and_lean(operation(per_dimension), *torus.topology, count);
  }
}

TEST(Convoys, KeepCompletionAndOnASymmetricFabricEveryFlowTime) {
  for (const char* spec : {"torus:dims=6x4x3,routing=spray", "hammingmesh:board=4x4,grid=2x2"}) {
    SCOPED_TRACE(spec);
    const Fabric fabric = load_fabric({spec});
    OperationScheduler scheduler(fabric, 1);
    const TrafficProgram program = build_program({Pattern::all_to_all, 10'000'000}, scheduler);
    const TrafficResult exact =
        simulate_traffic(fabric, program, {.network = {.tolerance = 0}, .records_flows = true});
    const TrafficResult merged = simulate_traffic(
        fabric, program, {.network = {.convoy_threshold = 0}, .records_flows = true});
    ASSERT_TRUE(merged.has_blurred_flow_times && !exact.has_blurred_flow_times);
    for (std::size_t i = 0; i < exact.flows.size(); ++i)
      ASSERT_NEAR(to_ns(merged.flows[i].finish.value_or(Duration())) /
                      to_ns(exact.flows[i].finish.value_or(Duration())),
                  1, 0.01);
  }
}

TEST(Convoys, WaitWithCoarseClassesUntilFlowsAreMany) {
  const Fabric fabric = load_fabric({"torus:dims=8x8,routing=spray"});
  OperationScheduler scheduler(fabric, 1);
  const TrafficProgram program = build_program({Pattern::all_to_all, 1'000'000}, scheduler);
  TrafficOptions options{{.convoy_threshold = 50'000}};
  EXPECT_TRUE(simulate_traffic(fabric, program, options).has_blurred_flow_times);
  options.faults.push_back({.kind = &fault_kind("link_degrade"), .link = 0});
  for (const LinkId link : {5, 22, 47})
    options.faults.push_back({.kind = &fault_kind("link_down"), .link = link});
  EXPECT_FALSE(simulate_traffic(fabric, program, options).has_blurred_flow_times);
}

TEST(Convoys, SurviveALinkThatFailsMidFlow) {
  const Fabric fabric = load_fabric({"torus:dims=8x8,routing=spray"});
  OperationScheduler scheduler(fabric, 1);
  const TrafficProgram program = build_program({Pattern::all_to_all, 1'000'000}, scheduler);
  const Fault fault{.kind = &fault_kind("link_down"),
                    .link = 5,
                    .values = {{"reconvergence_ms", 0.001}},
                    .start = std::chrono::microseconds(300)};
  const auto time_ns = [&](const NetworkOptions& options) {
    return to_ns(simulate_traffic(fabric, program, {.network = options, .faults = {fault}})
                     .completion.value_or(Duration()));
  };
  EXPECT_NEAR(time_ns({.convoy_threshold = 0}) / time_ns({.tolerance = 0}), 1, 0.01);
}

TEST(Convoys, LeaveABlackholeItsOwnFlows) {
  const Fabric fabric = load_fabric({"torus:dims=8x8,routing=spray"});
  OperationScheduler scheduler(fabric, 1);
  const TrafficProgram program = build_program({Pattern::all_to_all, 1'000'000}, scheduler);
  const auto result_with = [&](const NetworkOptions& options) {
    return simulate_traffic(
        fabric, program,
        {.network = options, .faults = {{.kind = &fault_kind("blackhole"), .link = 5}}});
  };
  const TrafficResult merged = result_with({.convoy_threshold = 0});
  EXPECT_TRUE(merged.has_blurred_flow_times && !merged.stalled.empty());
  EXPECT_EQ(merged.stalled.size(), result_with({.tolerance = 0}).stalled.size());
}

}  // namespace
}  // namespace fabricscope
