#include <gtest/gtest.h>

#include <cmath>

#include "sim/faults/congestion.h"
#include "tests/sim/backend/rig.h"

namespace fabricscope::sim_test {
namespace {

using namespace std::chrono_literals;

/// Waits are a shifted exponential, whose median lies 1 - ln 2 deviations below its mean.
double median_wait_ns(double mean_ns, double deviation_ns) {
  return mean_ns - (1 - std::log(2)) * deviation_ns;
}

Counters total(const std::vector<Counters>& counters) {
  Counters sum;
  for (const Counters& one : counters) {
    sum.cnp_received += one.cnp_received;
    sum.pause_received += one.pause_received;
  }
  return sum;
}

TEST(SimQueues, StandOnTheLinkThatFlowsOverloadAndMarkTheirPackets) {
  Rig rig;
  rig.inject(R"({"kind": "congestion", "link": "nic1--leaf0", "until_round": 2})");
  rig.backend.wait_until(Instant(1s));
  // Four of sixteen flows: 400 KB + 300 KB at 400 Gb/s, and a quarter of the top mark rate of 20%.
  const std::vector<Counters> counters = rig.counters();
  EXPECT_NEAR(static_cast<double>(counters[1].ecn_marked), 0.05 * 1e9 / frame_ns, 2);
  EXPECT_NEAR(static_cast<double>(counters[1].cnp_sent), 4 * 20'000, 1);
  EXPECT_NEAR(static_cast<double>(total(counters).cnp_received), 4 * 20'000, 4);
  EXPECT_EQ(total(counters).pause_received, 0U);
  EXPECT_NEAR(median_ns(rig.probe(0, 1, 10'000)) - 2 * one_way_ns(2), median_wait_ns(14'000, 3500),
              150);
  EXPECT_NEAR(median_ns(rig.probe(2, 3, 10'000)), 2 * one_way_ns(2), frame_ns);
  EXPECT_EQ(rig.congested_links(), std::set{rig.topology().link_named("nic1--leaf0")});

  rig.backend.wait_until(Instant(2s));
  rig.counters();
  EXPECT_NEAR(median_ns(rig.probe(0, 1)), 2 * one_way_ns(2), 0.5);
  EXPECT_TRUE(rig.backend.read_counters().empty());
}

TEST(SimQueues, PauseTheSendersOfALargeIncast) {
  Rig rig;
  rig.inject(R"({"kind": "congestion", "link": "nic1--leaf0", "flow_count": 32})");
  rig.backend.wait_until(Instant(1s));
  // Half of the flows are too many, and the step upstream passes on half of that.
  EXPECT_NEAR(static_cast<double>(rig.counters()[0].pause_received), 0.25 * 1e9 / 83'884.8, 1);
}

TEST(SimQueues, HoldPacketsBeforeAPauseStormWhichSpreadsOnlyAgainstTraffic) {
  Rig rig;
  rig.inject(R"({"kind": "pfc_storm", "node": "nic1", "pause_fraction": 0.75})");
  rig.backend.wait_until(Instant(1s));
  const double pause_ns = 65535 * 512 / 400.0;
  std::vector<Counters> counters = rig.counters();
  EXPECT_NEAR(static_cast<double>(counters[1].pause_sent), 0.75 * 1e9 / pause_ns, 1);
  EXPECT_EQ(total(counters).pause_received, 0U);
  const double deviation_ns = pause_ns * std::sqrt(0.75 / 3 - 0.375 * 0.375);
  EXPECT_NEAR(median_ns(rig.probe(0, 1, 20'000)) - 2 * one_way_ns(2),
              median_wait_ns(0.375 * pause_ns, deviation_ns), 800);

  rig.inject(R"({"kind": "congestion", "link": "nic1--leaf0"})").backend.wait_until(Instant(2s));
  EXPECT_GT(total(rig.counters()).pause_received, 0U);
  EXPECT_GT(rig.congested_links().size(), 1U);
}

TEST(SimQueues, HoldNoMoreThanTheirFlowsHaveToSend) {
  Rig rig;
  const TrafficSources incast =
      rig.traffic(R"({"pattern": "incast", "dst": "nic1", "rank_count": 4, "bytes": 40960})");
  const JobRunner jobs(rig.backend.world(), incast);
  // Three messages of ten frames: no packet finds more than those ahead of it.
  EXPECT_NEAR(median_ns(rig.probe(4, 1, 10'000)) - 2 * one_way_ns(4), 15 * frame_ns, 15 * frame_ns);
  EXPECT_TRUE(rig.congested_links().empty());
}

TEST(SimQueues, DoNotStandBeforeALinkThatOnlyLosesFrames) {
  Rig rig;
  rig.inject(R"({"kind": "link_loss", "link": "nic1--leaf0", "loss_rate": 0.2})");
  const TrafficSources pair = rig.traffic(R"({"pattern": "pair", "dst": "nic1"})");
  const JobRunner jobs(rig.backend.world(), pair);
  rig.backend.wait_until(Instant(1s));
  EXPECT_TRUE(rig.congested_links().empty());
  EXPECT_GT(rig.counters()[1].crc_errors, 0U);
}

TEST(SimQueues, CannotBeAskedOfAnEndpointsOwnUplink) {
  const Rig rig;
  Fault fault{.kind = &fault_kind("congestion"), .link = rig.topology().link_named("nic1--leaf0")};
  EXPECT_TRUE(can_probes_see(rig.backend.fabric(), fault, 1));
  fault.direction_from = rig.topology().node_named("nic1");
  EXPECT_FALSE(can_probes_see(rig.backend.fabric(), fault, 1));
}

TEST(CongestionPaths, AreRoutableAndOverloadTheirLinkAloneOnEveryFamily) {
  for (const std::string spec : {"spine-leaf:leaves=4,spines=2,nics_per_leaf=4", "fat-tree:k=4",
                                 "torus:dims=5x4", "hammingmesh:board=2x2,grid=3x3"}) {
    const Fabric fabric = load_fabric({spec});
    for (LinkId link = 0; link < fabric.topology->link_count(); ++link) {
      const Fault fault{.kind = &fault_kind("congestion"), .link = link};
      for (const Path& path : cross_paths(fabric, forward_arc(link), 4, link))
        EXPECT_TRUE(is_routable(fabric, path) || path == Path{forward_arc(link)});
      World world(fabric, {.seed = link, .is_watched = true});
      world.inject({&fault, 1});
      world.engine().advance_to(1ms);
      EXPECT_EQ(world.readings().congested_links, std::set{link}) << spec;
    }
  }
}

}  // namespace
}  // namespace fabricscope::sim_test
