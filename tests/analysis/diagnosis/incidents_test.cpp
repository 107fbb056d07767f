#include "analysis/diagnosis/detector/incidents.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/diagnosis/causes/signatures.h"
#include "analysis/diagnosis/detector/hiccups.h"
#include "topologies/load.h"

namespace fabricscope::diagnosing {
namespace {

class IncidentsTest : public testing::Test {
 protected:
  Verdict lossy(std::vector<LinkId> links, double existence = 1) const {
    return {.links = std::move(links),
            .existence = existence,
            .confidence = existence,
            .first = tick,
            .last = tick,
            .trials = 100,
            .failures = 5,
            .probes = {7}};
  }
  Verdict dead(LinkId link) const {
    Verdict verdict = lossy({link});
    verdict.symptom = Symptom::outage;
    verdict.kind = FindingKind::down;
    return verdict;
  }
  IncidentChanges round(std::vector<Verdict> verdicts = {}) {
    counters.add_round({});
    IncidentChanges changes = incidents.update(tick, {tick}, std::move(verdicts));
    ++tick;
    return changes;
  }
  /// The quiet rounds that it takes for something to clear.
  int rounds_to_clear() {
    int count = 1;
    while (count < 100 && round().cleared.empty()) ++count;
    return count;
  }

  Context context{load_fabric({"spine-leaf:leaves=2,spines=2,nics_per_leaf=2"}), {}};
  CounterHistory counters{*context.topology};
  Incidents incidents{context, counters};
  Tick tick = 0;
};

TEST_F(IncidentsTest, OpensOnlyWhenSureAndHoldsWhileLikely) {
  EXPECT_TRUE(round({lossy({1}, 0.9)}).opened.empty());
  EXPECT_EQ(incidents.findings().size(), 1) << "a suspect";
  EXPECT_EQ(round({lossy({1})}).opened.size(), 1);
  for (int more = 0; more < 10; ++more) {
    const IncidentChanges changes = round({lossy({1}, 0.6)});
    EXPECT_TRUE(changes.opened.empty() && changes.cleared.empty());
  }
  EXPECT_EQ(incidents.findings().at(0).detected_round, 1);
}

TEST_F(IncidentsTest, AReturnKeepsTheIdAndDoublesTheWait) {
  round({lossy({1})});
  const int first_wait = rounds_to_clear();
  EXPECT_EQ(round({lossy({1})}).opened.at(0).id, 0);
  EXPECT_EQ(rounds_to_clear(), 2 * first_wait);
  for (int quiet = 0; quiet < 20; ++quiet) round();
  EXPECT_EQ(round({lossy({1})}).opened.at(0).id, 1);
}

TEST_F(IncidentsTest, AGroupNarrowsAndNeverWidensAgain) {
  round({lossy({4, 5})});
  EXPECT_EQ(round({lossy({5})}).revised.at(0).links.size(), 1);
  EXPECT_TRUE(round({lossy({4, 5})}).revised.empty());
  EXPECT_EQ(incidents.findings().at(0).links, std::vector{context.topology->link(5).name});
}

TEST_F(IncidentsTest, AMistakenPlaceIsRevisedAndNotReportedTwice) {
  round({lossy({4})});
  const IncidentChanges changes = round({lossy({5})});
  EXPECT_TRUE(changes.opened.empty());
  EXPECT_EQ(changes.revised.size(), 1);
  EXPECT_EQ(incidents.findings().size(), 1);
}

TEST_F(IncidentsTest, AGroupsOutageIsNotPutDownToItsLossyLink) {
  round({lossy({5})});
  Verdict outage = dead(5);
  outage.links = {4, 5};
  for (int count = 0; count < 5; ++count) {
    round({outage});
    EXPECT_EQ(incidents.findings().at(0).links.size(), 2);
  }
  const Finding narrowed = round({lossy({5})}).revised.at(0);
  EXPECT_EQ(narrowed.links, std::vector{context.topology->link(5).name});
  EXPECT_EQ(narrowed.kind, FindingKind::loss);
}

TEST_F(IncidentsTest, ADelayHoldsLongerWhileAnOutageHasTakenItsProbes) {
  Verdict slow = lossy({5});
  slow.symptom = Symptom::delay;
  slow.kind = FindingKind::slow_link;
  round({slow});
  const int usual_wait = rounds_to_clear();
  slow.links = {6};
  round({slow});
  for (int count = 0; count < usual_wait + 1; ++count)
    EXPECT_TRUE(round({dead(4)}).cleared.empty());
  EXPECT_EQ(round({dead(4)}).cleared.size(), 1);
}

TEST_F(IncidentsTest, AnAdoptedFindingWaitsForNewProbesBeforeItClears) {
  round({lossy({1})});
  const int usual_wait = rounds_to_clear();
  for (int quiet = 0; quiet < 20; ++quiet) round();
  const auto reported = [&](std::uint32_t id, const std::string& link) {
    return Finding{.id = id, .links = {link}, .basis = Basis{}};
  };
  incidents.adopt(std::vector{reported(7, context.topology->link(2).name),
                              reported(8, context.topology->link(3).name),
                              reported(9, "no--longer")});
  EXPECT_EQ(std::ranges::count(incidents.findings(), true, &Finding::open), 2);
  EXPECT_TRUE(round({lossy({2})}).opened.empty());
  for (int count = 2; count < usual_wait; ++count) EXPECT_TRUE(round({lossy({2})}).cleared.empty());
  EXPECT_EQ(round({lossy({2})}).cleared.at(0).id, 8);
  EXPECT_TRUE(incidents.findings().at(0).open);
}

TEST_F(IncidentsTest, ADelayHoldsLongerWhileItsProbersAgentIsSilent) {
  Verdict slow = lossy({5});
  slow.symptom = Symptom::delay;
  round({slow});
  const int usual_wait = rounds_to_clear();
  slow.links = {6};
  round({slow});
  Verdict silent = lossy({});
  silent.symptom = Symptom::silence;
  silent.node = 0;
  int wait = 1;
  while (wait < 100 && round({silent}).cleared.empty()) ++wait;
  EXPECT_GT(wait, usual_wait + 1);
  EXPECT_LE(wait, 2 * usual_wait);
}

TEST_F(IncidentsTest, TheOutagesOfTwoLinksAreNoFlapForHavingSharedAGroup) {
  round({dead(4)});
  rounds_to_clear();
  round({lossy({4, 5})});
  EXPECT_EQ(round({dead(5)}).revised.at(0).kind, FindingKind::down);
}

TEST_F(IncidentsTest, ASecondOutageMakesAFlap) {
  EXPECT_EQ(round({dead(1)}).opened.at(0).kind, FindingKind::down);
  EXPECT_TRUE(round({dead(1)}).revised.empty());
  EXPECT_EQ(incidents.dead_links(), std::vector<LinkId>{1});
  round();
  EXPECT_TRUE(incidents.dead_links().empty());
  EXPECT_TRUE(round({dead(1)}).revised.empty()) << "nothing got across in between";
  round();
  Verdict again = dead(1);
  again.last_passed = tick - 1;
  EXPECT_EQ(round({again}).revised.at(0).kind, FindingKind::flap);
}

TEST_F(IncidentsTest, DeadPacketsOnADetouredLinkAreAFlapUnlessSomethingElseExplainsThem) {
  const auto kind_after_detour = [&](const char* name, std::vector<Verdict> others) {
    const LinkId link = context.topology->link_named(name);
    Verdict detoured = dead(link);
    detoured.no_route_count = 5;
    const std::uint32_t id = round({detoured}).opened.at(0).id;
    others.push_back(dead(link));
    round(std::move(others));
    const std::vector<Finding> findings = incidents.findings();
    const FindingKind kind = std::ranges::find(findings, id, &Finding::id)->kind;
    rounds_to_clear();
    return kind;
  };
  EXPECT_EQ(kind_after_detour("leaf0--spine0", {}), FindingKind::flap);
  EXPECT_EQ(kind_after_detour("nic0--leaf0", {}), FindingKind::down);
  Verdict unplugged = dead(context.topology->link_named("nic3--leaf1"));
  unplugged.probes = {8};
  EXPECT_EQ(kind_after_detour("leaf0--spine1", {unplugged}), FindingKind::down);
}

TEST_F(IncidentsTest, ALinkThatComesBackLossyIsNoLongerDown) {
  for (int count = 0; count < 100; ++count) round({dead(1)});
  for (int count = 0; count < 5; ++count) round({lossy({1})});
  EXPECT_EQ(incidents.findings().at(0).kind, FindingKind::loss);
}

TEST_F(IncidentsTest, TheConfidenceCoversTheCause) {
  Verdict verdict = lossy({1});
  verdict.certainty = 0.8;
  EXPECT_EQ(round({verdict}).opened.at(0).confidence, 0.8);
}

TEST(Signatures, NeverBlameACableOrASwitchForADelayThatCameWithNewMarksOrPauses) {
  for (std::uint32_t signs = 0; signs < 2 * host_queued; ++signs) {
    const FindingKind kind = signature_of(Symptom::delay, signs | load_moved).kind;
    const bool is_blamed = kind == FindingKind::slow_link || kind == FindingKind::switch_fault;
    const bool has_new_marks = (signs & marked) != 0 && (signs & loaded) != 0;
    if (has_new_marks || (signs & sends_pauses) != 0) {
      ASSERT_FALSE(is_blamed) << signs;
    }
  }
}

TEST(Hiccups, ADelayMustOutlastTheHiccupsOfItsSize) {
  const Tuning::Delay tuning{.hiccup_chance = 1e-6, .hiccup_memory_rounds = 1e9};
  Hiccups hiccups(tuning);
  hiccups.begin_round(2000, 2000);
  for (NodeId host = 0; host < 200; ++host) hiccups.add(host, host + 200, 5000, 1, false);
  // 2,000 probes times 0.1^n is below one in a million from n = 10.
  EXPECT_EQ(hiccups.rounds_needed(1000, 1001, 5000), 10);
  EXPECT_EQ(hiccups.rounds_needed(1000, 1001, 20'000), 0);
}

}  // namespace
}  // namespace fabricscope::diagnosing
