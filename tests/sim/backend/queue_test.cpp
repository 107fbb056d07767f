#include <gtest/gtest.h>

#include <cmath>

#include "sim/faults/congestion.h"
#include "tests/sim/backend/rig.h"

namespace fabricscope::sim_test {
namespace {

using namespace std::chrono_literals;

/// What probes and counters show of a fault on an otherwise idle fabric, over two seconds.
struct Showing {
  /// The mean over rounds of what the median probe to nic1 waits.
  double wait_ns = 0;
  double marked_count = 0;
  double cnp_count = 0;
  double pauses_sent = 0;
  double pauses_received = 0;
  std::set<LinkId> congested_links;
};

Showing showing_of(ModelKind model, const std::string& preset, const std::string& spec,
                   const std::vector<std::string>& faults) {
  SimOptions options = quiet;
  options.network = {.model = model, .transport = transport_preset(preset)};
  Rig rig(options, spec);
  rig.spread = 100ms;
  const double idle_ns = median_ns(rig.probe(0, 1));
  for (const std::string& fault : faults) rig.inject(fault);
  rig.backend.wait_until(rig.backend.now() + 1s);
  rig.counters();
  rig.congested_links();
  Showing showing;
  for (int round = 0; round < 20; ++round)
    showing.wait_ns += (median_ns(rig.probe(0, 1)) - idle_ns) / 20;
  for (const Counters& port : rig.counters()) {
    showing.marked_count += static_cast<double>(port.ecn_marked);
    showing.cnp_count += static_cast<double>(port.cnp_received);
    showing.pauses_sent += static_cast<double>(port.pause_sent);
    showing.pauses_received += static_cast<double>(port.pause_received);
  }
  showing.congested_links = rig.congested_links();
  return showing;
}

std::string incast_of(int flow_count) {
  return R"({"kind": "congestion", "link": "nic1--leaf0", "flow_count": )" +
         std::to_string(flow_count) + "}";
}

void expect_alike(double flows, double frames, double ratio) {
  EXPECT_TRUE(flows <= frames * ratio && frames <= flows * ratio) << flows << " and " << frames;
}

// None of these rates and counts is among those that the formula was fitted to.
TEST(SimQueues, UnderDcqcnAreOfTheSizeOfThoseOfFrames) {
  for (const auto& [rate, flow_count] : {std::pair{"200", 3}, {"200", 12}, {"800", 6}, {"50", 5}}) {
    const std::string spec =
        std::string("spine-leaf:leaves=1,spines=0,nics_per_leaf=16,rate_gbps=") + rate;
    SCOPED_TRACE(spec);
    const Showing flows = showing_of(ModelKind::flow, "roce", spec, {incast_of(flow_count)});
    const Showing frames = showing_of(ModelKind::frame, "roce", spec, {incast_of(flow_count)});
    expect_alike(flows.wait_ns, frames.wait_ns, 2.5);
    expect_alike(flows.marked_count, frames.marked_count, 2);
    expect_alike(flows.cnp_count, frames.cnp_count, 2);
    EXPECT_EQ(flows.pauses_received + frames.pauses_received, 0);
    EXPECT_EQ(flows.congested_links, frames.congested_links);
  }
}

TEST(SimQueues, UnderPfcAloneFillTheBufferAndPauseTheSendersAsFramesDo) {
  const std::string spec = "spine-leaf:leaves=1,spines=0,nics_per_leaf=16";
  for (const char* preset : {"roce-pfc", "c2c"}) {
    for (const int flow_count : {3, 10}) {
      const Showing flows = showing_of(ModelKind::flow, preset, spec, {incast_of(flow_count)});
      const Showing frames = showing_of(ModelKind::frame, preset, spec, {incast_of(flow_count)});
      expect_alike(flows.wait_ns, frames.wait_ns, 1.5);
      expect_alike(flows.pauses_received, frames.pauses_received, 1.5);
      EXPECT_GT(frames.pauses_received, 0);
      EXPECT_EQ(flows.congested_links, frames.congested_links);
    }
  }
  // Three inputs with an eighth of the free buffer each hold 3/11 of 32 MiB, at 50 bytes a ns.
  expect_alike(showing_of(ModelKind::frame, "roce-pfc", spec, {incast_of(3)}).wait_ns,
               33'554'432.0 * 3 / 11 / 50, 1.05);
}

TEST(SimQueues, HoldPacketsBeforeAPauseStormWhichSpreadsOnlyAgainstTraffic) {
  const std::string spec = "spine-leaf:leaves=2,spines=2,nics_per_leaf=4";
  const std::string storm = R"({"kind": "pfc_storm", "node": "nic1", "pause_fraction": 0.75})";
  const double cycle_ns = 65535 * 512 / 400.0;
  for (const ModelKind model : {ModelKind::flow, ModelKind::frame}) {
    const Showing idle = showing_of(model, "roce-pfc", spec, {storm});
    expect_alike(idle.pauses_sent, 2e9 / cycle_ns, 1.01);
    EXPECT_EQ(idle.pauses_received, 0);
    // The median packet comes a quarter of a cycle before the pause ends.
    expect_alike(idle.wait_ns, cycle_ns / 4, 1.3);
    const Showing busy = showing_of(model, "roce-pfc", spec, {storm, incast_of(4)});
    EXPECT_GT(busy.pauses_received, 0);
    EXPECT_GT(busy.congested_links.size(), 4U);
  }
}

TEST(SimQueues, EndWithTheirTraffic) {
  for (const ModelKind model : {ModelKind::flow, ModelKind::frame}) {
    SimOptions options = quiet;
    options.network.model = model;
    Rig rig(options);
    rig.inject(R"({"kind": "congestion", "link": "nic1--leaf0", "until_round": 2})");
    rig.backend.wait_until(Instant(1s));
    EXPECT_NEAR(median_ns(rig.probe(2, 3, 1000)), 2 * one_way_ns(2), 2 * frame_ns);
    EXPECT_EQ(rig.congested_links(), std::set{rig.topology().link_named("nic1--leaf0")});
    rig.backend.wait_until(Instant(2010ms));
    rig.counters();
    EXPECT_NEAR(median_ns(rig.probe(0, 1)), 2 * one_way_ns(2), 0.5);
    EXPECT_FALSE(rig.has_counted());
  }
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
