#include "scenarios/watch/fabric_watch.h"

#include <gmock/gmock.h>

#include "analysis/history/database.h"
#include "scenarios/discover/discover_fabric.h"
#include "scenarios/watch/edited_fabric.h"
#include "tests/support/files.h"
#include "tests/support/soak.h"

namespace fabricscope {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class FabricWatchTest : public testing::Test {
 protected:
  void start(const Fabric& wiring) {
    watch.emplace(wiring, fabric, Scenario{.monitor = {.forever = true}}, &history);
  }
  void start() { start(survey_fabric(fabric, {}, {}).fabric); }

  /// Each event as `opened down LINK`, and each change as its summary.
  std::vector<std::string> rounds(int count) {
    std::vector<std::string> told;
    for (int done = 0; done < count; ++done) {
      const WatchedRound round = watch.value().run_round();
      watch.value().store(round);
      for (const WiringChange& change : round.changes) told.push_back(change.summary);
      for (const auto& [event, findings] : {std::pair{"opened ", &round.report.opened},
                                            {"revised ", &round.report.revised},
                                            {"cleared ", &round.report.cleared}})
        for (const Finding& finding : *findings)
          told.push_back(event + std::string(name_of(finding.kind)) + " " +
                         (finding.links.empty() ? finding.node : finding.links[0]));
    }
    return told;
  }

  void move_nic(std::uint32_t nic, std::uint32_t leaf) {
    fabric.nic_cables[nic].upper_address = fabric.free_port(leaf);
    fabric.nic_cables[nic].upper = leaf;
  }

  TempDir folder;
  /// NIC n is on leaf n % 5, which is `switch-10.LEAF.1.1`. The spines are 5 to 8.
  ChangingFabric fabric{5, 4, 11, 1};
  History history{folder.file("history"), History::Access::append, {.rounds = 0s}};
  std::optional<FabricWatch> watch;
};

TEST_F(FabricWatchTest, AMovedCableIsFollowedAndAnIncidentElsewhereKeepsItsId) {
  start();
  fabric.nic_cables[4].loss_rate = 0.1;
  EXPECT_THAT(rounds(5), ElementsAre("opened loss h2/nic0--switch-10.4.1.1"));
  move_nic(6, 3);
  EXPECT_THAT(rounds(10), ElementsAre("h3/nic0 has moved from switch-10.1.1.1 to switch-10.3.1.1"));
  fabric.nic_cables[6].loss_rate = 0.1;
  EXPECT_THAT(rounds(5), ElementsAre("opened loss h3/nic0--switch-10.3.1.1"));
  const std::vector<Finding> findings = history.findings();
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(std::tuple(findings[0].id, findings[0].first_round, findings[0].open),
            std::tuple(0, 0, true));
  EXPECT_EQ(history.changes().at(0).round, 5);
  EXPECT_EQ(history.latest_rounds(100).rounds.size(), 20);
}

TEST_F(FabricWatchTest, ACableThatMovedWhileItWasAwayGetsItsOldPortNoBlame) {
  start();
  EXPECT_THAT(rounds(3), IsEmpty());
  move_nic(6, 3);
  start(Fabric(watch.value().fabric()));
  EXPECT_THAT(rounds(10), ElementsAre("h3/nic0 has moved from switch-10.1.1.1 to switch-10.3.1.1"));
}

TEST_F(FabricWatchTest, APlannedLinkThatIsDownFromTheStartIsFoundAndThenWatched) {
  const auto expected = survey_fabric(fabric, {}, {}).fabric.topology;
  ChangingFabric::Cable& cable = fabric.uplinks[1];
  cable.is_up = cable.is_routed = false;
  const DiscoveredFabric found = survey_fabric(fabric, {}, {expected});
  start(with_planned_links(found.fabric, found.differences, *expected));
  const std::string link = "switch-10.0.1.1--switch-10.7.1.1";
  EXPECT_THAT(rounds(100), ElementsAre("opened down " + link));
  EXPECT_LE(watch.value().incidents().at(0).confidence, 0.9);
  cable.is_up = cable.is_routed = true;
  cable.loss_rate = 0.2;
  EXPECT_THAT(rounds(10), ElementsAre(link + " has come up, as the cabling plan has it",
                                      "revised loss " + link));
}

TEST_F(FabricWatchTest, AResumedRunTakesUpThePlannedLinksThatItsHistoryLacks) {
  const Fabric planned = survey_fabric(fabric, {}, {}).fabric;
  fabric.uplinks[1].is_up = fabric.uplinks[1].is_routed = false;
  start(survey_fabric(fabric, {}, {planned.topology}).fabric);
  EXPECT_THAT(rounds(2), IsEmpty());
  const Fabric stored = watch.value().fabric();
  watch.emplace(stored, fabric, Scenario{.fabric = planned, .monitor = {.forever = true}},
                &history);
  const std::string link = "switch-10.0.1.1--switch-10.7.1.1";
  EXPECT_THAT(rounds(3),
              ElementsAre(link + " is in the cabling plan, and not up", "opened down " + link));
}

TEST_F(FabricWatchTest, ARunThatEndsByItselfNotesWhatComesTooLate) {
  watch.emplace(survey_fabric(fabric, {}, {}).fabric, fabric, Scenario{.monitor = {.rounds = 5}},
                &history);
  fabric.hosts.back().is_listed = true;
  move_nic(6, 3);
  rounds(5);
  const auto has_note = [](const char* kind) {
    return testing::Contains(testing::Field(&Note::kind, kind));
  };
  EXPECT_THAT(watch.value().diagnosis().notes,
              AllOf(has_note("unplaced"), has_note("unknown_wiring")));
}

TEST_F(FabricWatchTest, ANicThatIsUnpluggedAtTheStartIsNotedAndPlacedLater) {
  fabric.nic_cables[6].is_up = false;
  start();
  EXPECT_THAT(rounds(3), IsEmpty());
  EXPECT_THAT(watch.value().diagnosis().notes,
              testing::Contains(testing::Field(&Note::nodes, ElementsAre("h3/nic0"))));
  fabric.nic_cables[6].is_up = true;
  EXPECT_THAT(rounds(3), ElementsAre(testing::StartsWith("h3/nic0--switch-10.1.1.1 is new")));
}

TEST_F(FabricWatchTest, ADeadHostIsOneFindingAndItsLinksHaveNoEstimate) {
  start();
  EXPECT_THAT(rounds(3), IsEmpty());
  fabric.hosts[3].has_agent = false;
  EXPECT_THAT(rounds(10), ElementsAre("opened agent_down h3/nic0"));
  const Diagnosis& diagnosis = watch.value().diagnosis();
  EXPECT_THAT(diagnosis.unwatched,
              ElementsAre("h3/nic0--switch-10.1.1.1", "h3/nic1--switch-10.2.1.1"));
  for (const LinkEstimate& link : diagnosis.links)
    EXPECT_EQ(link.loss_rate.has_value(), !link.name.starts_with("h3/")) << link.name;
}

TEST_F(FabricWatchTest, HostsThatWereAwayAtTheStartCompleteThePlanWhenTheyReturn) {
  const Fabric wiring = survey_fabric(fabric, {}, {}).fabric;
  const auto set_hosts = [&](bool are_up) {
    for (const std::size_t host : {5, 9})
      fabric.hosts[host].has_agent = fabric.nic_cables[2 * host].is_up =
          fabric.nic_cables[2 * host + 1].is_up = are_up;
  };
  set_hosts(false);
  start(wiring);
  rounds(5);
  set_hosts(true);
  rounds(15);
  EXPECT_THAT(watch.value().diagnosis().unwatched, IsEmpty());
  for (const LinkEstimate& link : watch.value().diagnosis().links)
    EXPECT_TRUE(link.delay_ns) << link.name;
}

TEST_F(FabricWatchTest, ALossyNicHidesNoUplink) {
  for (std::size_t nic = 0; nic < 20; nic += 5) {
    start();
    fabric.nic_cables[nic].loss_rate = 0.3;
    rounds(10);
    fabric.uplinks[0].loss_rate = 0.02;
    rounds(3);
    EXPECT_EQ(watch.value().incidents().size(), 2) << nic;
    fabric.nic_cables[nic].loss_rate = fabric.uplinks[0].loss_rate = 0;
    rounds(70);
  }
}

TEST_F(FabricWatchTest, ARetiredLinkIsForgottenOnlyOnceItIsDown) {
  start();
  const std::string link = "switch-10.0.1.1--switch-10.7.1.1";
  watch.value().retire({link});
  EXPECT_THAT(rounds(3), IsEmpty());
  fabric.uplinks[1].is_up = fabric.uplinks[1].is_routed = false;
  EXPECT_THAT(rounds(6),
              ElementsAre("opened down " + link, link + " is gone", "cleared down " + link));
}

TEST_F(FabricWatchTest, TheProbesOfEarlierRoutesLeaveTheHistory) {
  start();
  std::vector<std::int64_t> counts;
  for (int part = 0; part < 4; ++part) {
    for (int step = 0; step < 16; ++step) {
      ++fabric.hash_seed;
      EXPECT_THAT(rounds(4), IsEmpty());
    }
    counts.push_back(
        history::Database(folder.file("history"), false).integer("SELECT count(*) FROM probes"));
  }
  // Each part makes as many as the first, and only those of the last two are needed.
  EXPECT_LT(counts.back(), 3 * counts.front());
}

TEST(Soak, EveryFaultIsNamedOrUnwatchedAndNoHealthyCableIsBlamed) {
  for (const auto& [host_count, round_count] : {std::pair{11, 1000}, {40, 300}}) {
    const TempDir folder;
    Soak soak(host_count, host_count, folder.file("history"));
    soak.run(round_count);
    EXPECT_THAT(soak.tally().mistakes, IsEmpty());
    EXPECT_GT(soak.tally().named_count, round_count / 100);
  }
}

}  // namespace
}  // namespace fabricscope
