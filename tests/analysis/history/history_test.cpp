#include "analysis/history/history.h"

#include <gmock/gmock.h>

#include "analysis/diagnosis/monitor.h"
#include "analysis/history/database.h"
#include "model/basics/error.h"
#include "model/io/counter_file.h"
#include "model/io/measurement_file.h"
#include "model/io/plan_file.h"
#include "tests/support/files.h"

namespace fabricscope {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// Its names would break SQL that was pasted together.
std::shared_ptr<const Topology> awkward_star() {
  return std::make_shared<Topology>(TopologyData{
      .nodes = {{.name = "o'neill"}, {.name = "b\"); --"}, {"leaf", NodeKind::switch_node}},
      .links = {{"up", 0, 2}, {"down", 1, 2}}});
}

RoundRecord sample_round(std::uint32_t round) {
  RoundRecord record{.round = round};
  if (round == 0) record.probes = {{0, 0, 1, {0, 3}, {2, 1}, 50000, 50001}};
  record.probes.push_back(
      {round + 1, 1, 0, {2, 1}, {}, 65535, {}, ProbeRole::follow_up, Footprint::sprayed});
  record.measurements = {{round, round + 1, Instant(5s), {ProbeStatus::no_route}, 1},
                         {round,
                          0,
                          Instant(6s),
                          {ProbeStatus::ok, 100, 98, 99, 1500ns, Duration(2'000'500), 1400ns,
                           1600ns, 1900ns, 1, Contrast{-960, 1300ns}}}};
  record.counters = {{round, 1, "p'0", {1, 2, 3, 4, 5, 6, 7, round}, 200, 9, {180.5, 0.25}}};
  return record;
}

std::string replay_text(const Plan& plan, const std::vector<RoundRecord>& rounds) {
  CsvWriter measurements = measurement_table();
  CsvWriter counters = counter_table();
  for (const RoundRecord& record : rounds) {
    write_measurements(measurements, record.measurements);
    write_counters(counters, *plan.topology, record.counters);
  }
  return plan_json(plan) + measurements.take() + counters.take();
}

TEST(History, GivesBackItsLatestRoundsAndNothingOfARoundThatFailed) {
  const TempDir folder;
  const auto topology = awkward_star();
  {
    History history(folder.file("h"), History::Access::append);
    history.start(topology);
    EXPECT_FALSE(history.topology());
    for (std::uint32_t round = 0; round < 3; ++round)
      history.append(sample_round(round), Instant(1s), {}, {});
    history::Database(folder.file("h"), false)
        .execute(
            "CREATE TRIGGER full BEFORE INSERT ON counters BEGIN SELECT raise(FAIL, 'x'); END");
    EXPECT_THROW(history.append(sample_round(3), Instant(1s), {}, {}), RunError);
  }
  const StoredRounds stored = History(folder.file("h"), History::Access::read).latest_rounds(2);
  const Plan plan{
      topology, {sample_round(0).probes[0], sample_round(1).probes[0], sample_round(2).probes[0]}};
  EXPECT_EQ(replay_text(stored.plan, stored.rounds),
            replay_text(plan, {sample_round(1), sample_round(2)}));
}

TEST(History, DropsWhatHasAgedButKeepsOpenFindingsAndWhatAResumeNeeds) {
  const TempDir folder;
  History history(folder.file("h"), History::Access::append, {.rounds = 100s, .summaries = 150s});
  history.start(awkward_star());
  const std::vector<Finding> findings{
      {.id = 0, .links = {"up"}, .open = false},
      {.id = 1, .links = {"up"}},
      {.id = 2, .links = {"up"}, .last_time = Instant(190s), .open = false}};
  for (std::uint32_t round = 0; round <= 200; ++round)
    history.append(sample_round(round), Instant(round * 1s),
                   std::span(findings).first(round == 0 ? 3 : 0), {});
  EXPECT_EQ(history.span().first_round, 100U);
  EXPECT_EQ(history.latest_rounds(1000).rounds.size(), 101U);
  ASSERT_EQ(history.findings().size(), 2U);
  EXPECT_EQ(history.findings()[0].id, 1U);
  history.append(sample_round(201), Instant(1000h), {}, {});
  EXPECT_EQ(history.span().round_count, resume_round_count);
}

TEST(History, BaselinesAreMeansOverTheLastDayThatLeaveOutFaults) {
  const TempDir folder;
  History history(folder.file("h"), History::Access::append);
  history.start(awkward_star());
  const Finding slow{.kind = FindingKind::slow_link, .links = {"up"}};
  std::uint32_t round = 0;
  const auto add = [&](std::chrono::hours time, double delay_ns, std::size_t finding_count) {
    const std::vector<LinkEstimate> links{{"up", delay_ns}, {"down"}};
    history.append(sample_round(round++), Instant(time), {&slow, finding_count}, links);
  };
  add(1h, 7777, 0);
  add(30h, 100, 0);
  add(30h, 200, 0);
  add(31h, 600, 0);
  add(31h, 9999, 1);
  EXPECT_THAT(history.baseline_delays_ns(), testing::ElementsAre(300, std::nullopt));
}

TEST(History, RefusesOtherFilesAndASecondWriter) {
  const TempDir folder;
  const auto error = [](const std::string& path, History::Access access = History::Access::append) {
    return input_error_of([&] { History(path, access); });
  };
  const std::string notes = folder.write("notes", std::string(200, 'x'));
  EXPECT_THAT(error(notes), HasSubstr("not a database"));
  EXPECT_EQ(read_text_file(notes).text, std::string(200, 'x'));
  history::Database(folder.file("other"), true).execute("CREATE TABLE t(x)");
  EXPECT_THAT(error(folder.file("other")), HasSubstr("not a fabricscope history"));
  EXPECT_THAT(error(folder.file("absent"), History::Access::read), HasSubstr("unable to open"));
  const History first(folder.file("h"), History::Access::append);
  EXPECT_THAT(error(folder.file("h")), HasSubstr("another run is writing"));
}

}  // namespace
}  // namespace fabricscope
