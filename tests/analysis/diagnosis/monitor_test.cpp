#include "analysis/diagnosis/monitor.h"

#include <gtest/gtest.h>

#include "analysis/assumptions/wary_backend.h"
#include "analysis/planning/binder.h"
#include "model/io/diagnosis_file.h"
#include "sim/backend/sim_backend.h"
#include "sim/world/world.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

Fabric monitored_fabric() { return load_fabric({"spine-leaf:leaves=4,spines=2,nics_per_leaf=4"}); }

Plan bound_plan_of(SimBackend& backend) {
  const Fabric& fabric = backend.fabric();
  return {fabric.topology, Binder(fabric, backend).bind_plan(make_plan(fabric).plan).probes};
}

TEST(Monitor, ResumesAnIncidentWithItsIdAndStartFromTheLatestRounds) {
  SimBackend backend(monitored_fabric());
  const Plan plan = bound_plan_of(backend);
  const LinkId link = plan.topology->link_named("leaf0--spine1");
  Plan stored{plan.topology};
  std::vector<RoundRecord> rounds;
  Monitor first(backend.fabric(), plan, backend, {.forever = true});
  backend.world().inject(std::vector<Fault>{
      {.kind = &fault_kind("agent_restart"), .node = plan.probes[0].src, .end = default_round},
      {.kind = &fault_kind("link_loss"),
       .link = link,
       .values = {{"loss_rate", 0.1}},
       .start = 2 * default_round}});
  for (int round = 0; round < 12; ++round) {
    rounds.push_back(first.run_round().record);
    std::ranges::copy(rounds.back().probes, std::back_inserter(stored.probes));
  }

  Monitor second(backend.fabric(), plan, backend, {.forever = true});
  second.resume({stored, {rounds.end() - 4, rounds.end()}, stored.probes.back().id + 1},
                first.diagnosis().findings);
  const RoundReport report = second.run_round();
  EXPECT_EQ(report.record.round, 12);
  EXPECT_GT(report.record.probes.front().id, stored.probes.back().id);
  EXPECT_TRUE(report.opened.empty());
  const Diagnosis diagnosis = second.diagnosis();
  ASSERT_EQ(diagnosis.findings.size(), 2);
  const Finding& finding = diagnosis.findings[1];
  EXPECT_EQ(finding.links, std::vector<std::string>{"leaf0--spine1"});
  EXPECT_EQ(std::tuple(finding.id, finding.first_round, finding.last_round), std::tuple(1, 2, 12));

  const std::string text = diagnosis_json(diagnosis);
  EXPECT_EQ(diagnosis_json(read_diagnosis(JsonValue::parse({"diagnosis.json", text}))), text);
}

void expect_down_link_found(const Fabric& fabric) {
  SimBackend backend(fabric);
  const LinkId link = backend.fabric().topology->link_named("leaf2--spine0");
  backend.world().inject(std::vector<Fault>{{.kind = &fault_kind("link_down"), .link = link}});
  backend.wait_until(backend.now() + std::chrono::seconds(2));
  Monitor monitor(backend.fabric(), bound_plan_of(backend), backend, {.rounds = 3});
  while (!monitor.finished()) monitor.run_round();
  const std::vector<Finding> findings = monitor.diagnosis().findings;
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].kind, FindingKind::down);
  EXPECT_EQ(findings[0].links, std::vector<std::string>{"leaf2--spine0"});
}

TEST(Monitor, FindsALinkThatWasDownBeforeThePlanWasBound) {
  expect_down_link_found(monitored_fabric());
  expect_down_link_found(
      load_fabric({"spine-leaf:leaves=4,spines=3,nics_per_leaf=4,routing=spray"}));
}

TEST(Monitor, NamesALeafsUplinksAsAGroupWhereNicsCannotSteer) {
  SimBackend simulator(monitored_fabric());
  WaryBackend backend(simulator);
  backend.distrust_all();
  const Fabric& fabric = simulator.fabric();
  const Plan plan{fabric.topology,
                  Binder(fabric, backend).bind_plan(make_plan(fabric).plan).probes};
  simulator.world().inject(std::vector<Fault>{{.kind = &fault_kind("link_loss"),
                                               .link = fabric.topology->link_named("leaf2--spine0"),
                                               .values = {{"loss_rate", 0.05}}}});
  Monitor monitor(fabric, plan, backend, {.rounds = 10});
  while (!monitor.finished()) monitor.run_round();
  const std::vector<Finding> findings = monitor.diagnosis().findings;
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].links, (std::vector<std::string>{"leaf2--spine0", "leaf2--spine1"}));
  EXPECT_NEAR(findings[0].loss_rate.value_or(0), 0.05, 0.015);
  EXPECT_LT(findings[0].confidence, 0.99);
}

}  // namespace
}  // namespace fabricscope
