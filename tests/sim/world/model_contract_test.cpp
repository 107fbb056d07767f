// What every NetworkModel owes its clients.

#include <algorithm>

#include "tests/sim/world/stand.h"

namespace fabricscope::world_test {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t megabyte = 1'000'000;

/// The share of the packets that took over a microsecond, which no idle path does.
double queued_share(const Stand::Packets& train) {
  const auto is_late = [](const Echo& echo) { return echo.transit_ns > 1000; };
  return static_cast<double>(std::ranges::count_if(train.echoes, is_late)) / train.sent_count;
}

using ModelContract = testing::TestWithParam<NetworkOptions>;

TEST_P(ModelContract, GivesResultsAsEventsAndNeverAtOnce) {
  Stand stand(GetParam());
  const std::uint32_t flow = stand.send(0, 1, 1);
  const std::uint32_t train = stand.probe(0, 1, 7, 1us);
  EXPECT_EQ(stand.arrival_us(flow), INFINITY);
  EXPECT_TRUE(stand.packets.empty());
  stand.world.engine().run();
  EXPECT_LT(stand.arrival_us(flow), 1);
  EXPECT_EQ(stand.packets[train].sent_count, 7U);
  EXPECT_EQ(stand.packets[train].echoes.size(), 7U);
}

TEST_P(ModelContract, SharesALinkEvenlyAndAccountsForEveryByte) {
  Stand stand(GetParam());
  const std::uint32_t small = stand.send(0, 2, 10 * megabyte);
  const std::uint32_t large = stand.send(1, 2, 30 * megabyte);
  stand.world.engine().run();
  EXPECT_NEAR(stand.arrival_us(small), 400, 4);
  EXPECT_NEAR(stand.arrival_us(large), 800, 8);
  const ArcId into_receiver = opposite(stand.topology().arcs_from(stand.nic(2)).front());
  EXPECT_NEAR(stand.load.wire_bytes[into_receiver], 40e6, 1);
}

TEST_P(ModelContract, LetsASteadyLoadTakeItsShareUntilItIsStopped) {
  Stand stand(GetParam());
  // Below its fair share, it is never paused for long.
  const auto load = stand.world.network().start({{{stand.nic(1), stand.nic(2)}}, 100});
  const std::uint32_t flow = stand.send(0, 2, 25 * megabyte);
  stand.run_to(400us);
  stand.world.network().stop(load);
  stand.world.engine().run();
  // 15 MB at 300 Gb/s, and 10 MB at 400.
  EXPECT_NEAR(stand.arrival_us(flow), 600, 6);
}

TEST_P(ModelContract, SendsFlowsAndProbesOfOneTupleTheSameWay) {
  Stand stand(GetParam());
  stand.inject(R"({"kind": "link_delay", "link": "leaf0--spine1", "direction_from": "leaf0",
                   "extra_delay_ns": 50000})");
  int delayed_count = 0;
  for (SourcePort port = first_source_port; port < first_source_port + 16; ++port) {
    const double start_us = to_ns(stand.world.now()) / 1e3;
    const std::uint32_t flow = stand.send(0, 4, 64, port);
    const std::uint32_t train = stand.probe(0, 4, 1, 1us, port);
    stand.world.engine().run();
    const bool is_delayed = stand.arrival_us(flow) - start_us > 50;
    EXPECT_EQ(stand.packets[train].echoes.at(0).transit_ns > 50'000, is_delayed);
    delayed_count += is_delayed ? 1 : 0;
  }
  EXPECT_TRUE(delayed_count > 0 && delayed_count < 16);
}

TEST_P(ModelContract, ShowsProbesAndCountersAQueueForAsLongAsItStands) {
  Stand stand(GetParam());
  const std::uint32_t train = stand.probe(3, 2, 1000, 10ms);
  const std::uint32_t bystander = stand.probe(4, 5, 1000, 10ms);
  stand.send(0, 2, 100 * megabyte);
  stand.send(1, 2, 100 * megabyte);
  stand.world.engine().run();
  // The two flows take 4 of the 10 ms.
  EXPECT_NEAR(queued_share(stand.packets[train]), 0.4, 0.02);
  EXPECT_EQ(queued_share(stand.packets[bystander]), 0);
  const Readings& readings = stand.world.readings();
  const LinkId link = stand.topology().link_named("nic2--leaf0");
  // Pauses hold the two senders.
  EXPECT_EQ(readings.congested_links, (std::set{link, stand.topology().link_named("nic0--leaf0"),
                                                stand.topology().link_named("nic1--leaf0")}));
  EXPECT_NEAR(readings.peak_utilisations.at(link), 1, 0.01);
  EXPECT_GT(
      readings.counters.at(opposite(stand.topology().arc_from(stand.nic(2), link))).ecn_marked, 0);
}

TEST_P(ModelContract, RepeatsAStretchAsIfItsTrafficRanAgain) {
  struct Outcome {
    double queued_share;
    double marked_count;
  };
  const auto outcome = [&](bool repeats) {
    Stand stand(GetParam());
    const std::uint32_t train = stand.probe(3, 2, 2000, 20ms);
    const std::unique_ptr<Stretch> stretch = stand.world.network().record();
    for (int turn = 1; turn <= (repeats ? 1 : 20); ++turn) {
      stand.send(0, 2, 10 * megabyte);
      stand.send(1, 2, 10 * megabyte);
      stand.run_to(turn * 1ms);
    }
    if (repeats) {
      EXPECT_TRUE(stretch->close());
      stretch->repeat(19ms);
    }
    stand.run_to(20ms);
    const ArcId port = opposite(stand.topology().arcs_from(stand.nic(2)).front());
    return Outcome{queued_share(stand.packets[train]),
                   stand.world.readings().counters[port].ecn_marked};
  };
  const Outcome full = outcome(false);

  const Outcome repeated = outcome(true);
  EXPECT_NEAR(repeated.queued_share, 0.4, 0.02);
  EXPECT_NEAR(repeated.queued_share, full.queued_share, 0.015);
  EXPECT_GT(full.marked_count, 0);
  // Frames are marked by chance, and a skipped stretch counts as a short sample of it did.
  EXPECT_NEAR(repeated.marked_count / full.marked_count, 1,
              GetParam().model == ModelKind::frame ? 0.15 : 0.01);
}

TEST_P(ModelContract, HoldsAFlowOnADeadLinkAndChargesTheLinkForIt) {
  Stand stand(GetParam());
  stand.inject(R"({"kind": "link_down", "link": "nic0--leaf0", "start_ns": 5e4, "end_ns": 4e5})");
  const std::uint32_t flow = stand.send(0, 1, 10 * megabyte);
  stand.run_to(100us);
  const ArcId uplink = stand.topology().arcs_from(stand.nic(0)).front();
  // Frames go on being sent until the retries run out.
  const bool has_frames = GetParam().model == ModelKind::frame;
  EXPECT_EQ(stand.stalled_count, has_frames ? 0 : 1);
  stand.world.engine().run();
  EXPECT_EQ(stand.stalled_count, 0);
  const double late_us = has_frames ? 4 * timeout_us - 350 : 0;
  EXPECT_NEAR(stand.arrival_us(flow), 550 + late_us, 5);
  EXPECT_GE(stand.load.held_ns[uplink], 350e3 - 1);
  EXPECT_NEAR(stand.load.held_ns[uplink], 350e3, 1 + late_us * 2e3);
  EXPECT_NEAR(stand.load.wire_bytes[uplink], 10e6, 1);
}

TEST_P(ModelContract, NamesTheLinkOfAFlowThatNeverArrives) {
  Stand stand(GetParam());
  stand.inject(
      R"({"kind": "link_down", "link": "nic0--leaf0", "start_ns": 1e3, "reconvergence_ms": 1e4})");
  stand.send(0, 1, 64'000);
  stand.run_to(2s);
  const std::vector<StalledFlow> stalled = stand.world.network().stalled_flows();
  EXPECT_EQ(stand.stalled_count, 1);
  EXPECT_TRUE(stalled.size() == 1 && stalled[0].cause == StallCause::link_down &&
              stalled[0].arc == stand.topology().arcs_from(stand.nic(0)).front());
}

TEST_P(ModelContract, MovesFlowsAndProbesToNewRoutesTogether) {
  Stand stand(GetParam());
  const Path path = stand.world.network().only_path({stand.nic(0), stand.nic(4)});
  stand.inject(R"({"kind": "link_down", "start_ns": 1e5, "reconvergence_ms": 0.3, "link": ")" +
               stand.topology().link(link_of(path.at(1))).name + R"("})");
  const std::uint32_t train = stand.probe(0, 4, 1000, 1ms);
  const std::uint32_t flow = stand.send(0, 4, 10 * megabyte);
  stand.world.engine().run();
  // A NIC finds the new route by its timeouts.
  const double late_us = GetParam().model == ModelKind::frame ? timeout_us / 2 : 0;
  EXPECT_NEAR(stand.arrival_us(flow), 200 + 300 + late_us, 5 + late_us);
  EXPECT_NEAR(stand.packets[train].delivered_count, 700, 2);
}

INSTANTIATE_TEST_SUITE_P(Every, ModelContract, every_model, testing::PrintToStringParamName());

}  // namespace
}  // namespace fabricscope::world_test
