#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tests/sim/backend/rig.h"

namespace fabricscope::sim_test {
namespace {

using namespace std::chrono_literals;

TEST(SimProbes, TakeTheTimeOfTheLinkPhysics) {
  Rig rig;
  EXPECT_NEAR(median_ns(rig.probe(0, 1)), 2 * one_way_ns(2), 0.5);
  EXPECT_NEAR(tail_ns(rig.probe(0, 4)), 2 * one_way_ns(4), 0.5);
  EXPECT_NEAR(median_ns(rig.probe(0, 4, 1, first_source_port, true)), one_way_ns(4), 0.5);
}

TEST(SimProbes, AddUpOverlappingDelaysAndDegradationWhileTheyLast) {
  Rig rig;
  rig.inject(R"({"kind": "link_delay", "link": "nic0--leaf0", "extra_delay_ns": 700,
                 "from_round": 1, "until_round": 3})")
      .inject(R"({"kind": "link_degrade", "link": "nic0--leaf0", "rate_fraction": 0.25,
                  "direction_from": "leaf0", "from_round": 2, "offset_ms": 400})");
  const std::vector<std::pair<std::chrono::milliseconds, double>> extras{
      {0s, 0}, {1s, 1400}, {2s, 1400}, {2400ms, 1400 + 3 * frame_ns}, {3s, 3 * frame_ns}};
  for (const auto& [moment, extra_ns] : extras) {
    rig.backend.wait_until(Instant(moment));
    EXPECT_NEAR(median_ns(rig.probe(0, 1)), 2 * one_way_ns(2) + extra_ns, 0.5) << moment.count();
  }
}

TEST(SimProbes, SprayedOnesMeetEachUplinkEachWayAsOftenAsTheOthers) {
  Rig rig(quiet, "spine-leaf:leaves=2,spines=4,nics_per_leaf=4,routing=spray");
  rig.inject(R"({"kind": "link_delay", "link": "leaf0--spine1", "extra_delay_ns": 8000})");
  rig.inject(R"({"kind": "link_loss", "link": "leaf1--spine2", "loss_rate": 1})");
  const ProbeResult result = rig.probe(0, 4, 10'000);
  // Four deviations of the binomials. Of the three ways left, one is slow.
  EXPECT_NEAR(result.delivered.value_or(0), 7500, 175);
  EXPECT_NEAR(result.received, 5625, 200);
  EXPECT_NEAR(to_ns(result.rtt_min.value_or(Duration{})), 2 * one_way_ns(4), 0.5);
  EXPECT_NEAR(to_ns(result.rtt_mean.value_or(Duration{})), 2 * (one_way_ns(4) + 8000.0 / 3), 300);
}

TEST(SimProbes, AreLostInTheFaultyDirectionAloneAndCountAsCrcErrorsThere) {
  Rig rig;
  rig.inject(
      R"({"kind": "link_loss", "link": "nic1--leaf0", "direction_from": "leaf0", "loss_rate": 0.1})");
  const ProbeResult inbound = rig.probe(0, 1, 10'000);
  const ProbeResult outbound = rig.probe(1, 0, 10'000);
  // Four deviations of the binomial: 4 * sqrt(10,000 * 0.1 * 0.9).
  EXPECT_NEAR(inbound.received, 9000, 120);
  EXPECT_EQ(inbound.delivered, inbound.received);
  EXPECT_NEAR(outbound.received, 9000, 120);
  EXPECT_EQ(outbound.delivered, 10'000U);
  EXPECT_EQ(rig.counters()[1],
            Counters{.crc_errors = 20'000 - inbound.received - outbound.received});
  EXPECT_FALSE(rig.has_counted());
}

TEST(SimProbes, AreLostInBurstsAtTheSameMeanRate) {
  Rig rig;
  rig.inject(R"({"kind": "link_loss", "link": "nic0--leaf0", "loss_rate": 0.2, "burst_ms": 10})");
  // Bursts and batches are both 10 ms long and start together, so a batch loses all or nothing.
  int lost_count = 0;
  for (int batch = 0; batch < 400; ++batch) {
    const std::uint32_t received = rig.probe(0, 1, 10).received;
    EXPECT_TRUE(received == 0 || received == 10);
    lost_count += received == 0 ? 1 : 0;
  }
  EXPECT_NEAR(lost_count, 80, 32);
}

TEST(SimProbes, AreDroppedInsideSwitchesAndEndpoints) {
  Rig rig;
  rig.inject(R"({"kind": "switch_loss", "node": "leaf1", "loss_rate": 0.1})")
      .inject(R"({"kind": "endpoint_loss", "node": "nic1", "loss_rate": 0.5})");
  EXPECT_NEAR(rig.probe(4, 5, 10'000).received, 8100, 160);
  const ProbeResult result = rig.probe(0, 1, 10'000);
  EXPECT_NEAR(result.received, 5000, 200);
  EXPECT_EQ(rig.counters()[1], Counters{.discards = 10'000 - result.received});
}

TEST(SimProbes, VanishInABlackholeByTheirTupleAsDoTheirTraces) {
  Rig rig;
  rig.inject(
      R"({"kind": "blackhole", "link": "nic0--leaf0", "direction_from": "nic0", "flow_fraction": 0.25})");
  int lost_count = 0;
  for (SourcePort port = first_source_port; port < first_source_port + 400; ++port) {
    const bool is_lost = rig.trace(0, 1, port).hops.empty();
    EXPECT_EQ(rig.probe(0, 1, 10, port).received, is_lost ? 0U : 10U);
    lost_count += is_lost ? 1 : 0;
  }
  EXPECT_NEAR(lost_count, 100, 35);
}

TEST(SimProbes, AreLostOnADeadLinkUntilRoutesConvergeAndReturnAfterItsRepair) {
  for (const std::string place :
       {R"("link_down", "link": "leaf0--spine1")", R"("switch_down", "node": "spine1")"}) {
    Rig rig;
    const SourcePort port = rig.port_through("spine1");
    const Instant start = rig.backend.now();
    rig.inject(R"({"kind": )" + place + R"(, "until_round": 2})");
    EXPECT_EQ(rig.probe(0, 4, 10, port).delivered, 0U);
    EXPECT_EQ(rig.trace(0, 4, port).hops.size(), 1U);
    rig.backend.wait_until(start + 500ms);
    EXPECT_EQ(rig.probe(0, 4, 10, port).received, 10U);
    rig.backend.wait_until(start + 2499ms);
    EXPECT_EQ(rig.trace(0, 4, port).hops.at(1), rig.address("spine0", "leaf0--spine0"));
    rig.backend.wait_until(start + 2500ms);
    EXPECT_EQ(rig.trace(0, 4, port).hops.at(1), rig.address("spine1", "leaf0--spine1"));
  }
}

TEST(SimProbes, SeeEachOutageOfAFlappingLink) {
  Rig rig;
  rig.inject(R"({"kind": "link_flap", "link": "nic0--leaf0", "down_ms": 200, "up_ms": 300,
                 "reconvergence_ms": 0, "until_round": 2})");
  for (auto moment = 0ms; moment < 3s; moment += 100ms) {
    rig.backend.wait_until(Instant(moment));
    EXPECT_EQ(rig.probe(0, 1, 1).received, moment < 2s && moment % 500ms < 200ms ? 0U : 1U);
  }
  EXPECT_EQ(rig.counters()[0], Counters{.link_downs = 4});
}

TEST(SimProbes, AreSpreadSoThatNoPeriodicOutageHidesBetweenThem) {
  Rig rig;
  rig.spread = 1s;
  // Down for the last fifth of every 10 ms, which is just the time between two packets.
  rig.inject(R"({"kind": "link_flap", "link": "nic0--leaf0", "down_ms": 2, "up_ms": 8,
                 "offset_ms": 8})");
  double lost_count = 0;
  for (int batch = 0; batch < 50; ++batch) lost_count += 100 - rig.probe(0, 1).received;
  // Four deviations of the binomial: 4 * sqrt(5,000 * 0.2 * 0.8).
  EXPECT_NEAR(lost_count, 1000, 114);
}

TEST(SimProbes, AreNoEvidenceWhereAnAgentGoesDownAmongThem) {
  Rig rig;
  rig.spread = 900ms;
  rig.inject(R"({"kind": "agent_restart", "node": "nic1", "offset_ms": 500})");
  EXPECT_EQ(rig.probe(0, 1).status, ProbeStatus::destination_down);
}

TEST(SimProbes, WaitExponentiallyInASlowHostInEitherRole) {
  Rig rig;
  rig.inject(R"({"kind": "host_slow", "node": "nic1", "extra_delay_ns": 100000})");
  for (const ProbeResult& result : {rig.probe(0, 1, 50'000), rig.probe(1, 0, 50'000)}) {
    EXPECT_NEAR(median_ns(result) - 2 * one_way_ns(2), 1e5 * std::log(2), 2e3);
    EXPECT_NEAR(tail_ns(result) - 2 * one_way_ns(2), 1e5 * std::log(100), 2e4);
  }
}

TEST(SimProbes, NeedNewPortsAfterAnAgentRestarts) {
  Rig rig({.source_port_count = 1});
  const SourcePort port = rig.backend.endpoints()[0].interfaces[0].source_ports.at(0);
  EXPECT_EQ(rig.probe(0, 1, 1, port, true).status, ProbeStatus::ok);
  rig.inject(R"({"kind": "agent_restart", "node": "nic0"})").backend.wait_until(Instant(2s));
  EXPECT_EQ(rig.probe(0, 1, 1, port, true).status, ProbeStatus::unsupported);
  const SourcePort fresh = rig.backend.endpoints()[0].interfaces[0].source_ports.at(0);
  EXPECT_EQ(rig.probe(0, 1, 1, fresh, true).status, ProbeStatus::ok);
}

TEST(SimNoise, IsHeavyTailedByDefaultAndStallsHostsAtItsRate) {
  const ProbeResult result = Rig(SimOptions{}).probe(0, 1, 10'000);
  EXPECT_GT(tail_ns(result) - 2 * one_way_ns(2), 5 * (median_ns(result) - 2 * one_way_ns(2)));

  Rig rig({.noise = {.stalls_per_second = 1}});
  // Far enough apart that no stall meets two of them.
  rig.spread = 1s;
  int stalled_count = 0;
  for (int batch = 0; batch < 4000; ++batch)
    stalled_count += median_ns(rig.probe(0, 1, 1)) > 2e5 ? 1 : 0;
  // Two hosts, each stalled for the mean of a log-uniform 0.1 to 25 ms (4.5 ms) in each second.
  EXPECT_NEAR(stalled_count, 4000 * 2 * 0.0045, 24);
}

TEST(SimNoise, LosesHalfTheTopBackgroundRateOnAverage) {
  Rig rig({.background_loss_rate = 0.01}, "spine-leaf:leaves=2,spines=1,nics_per_leaf=64");
  double lost_count = 0;
  for (std::uint32_t nic = 0; nic < 128; nic += 2)
    lost_count += 2000 - rig.probe(nic, nic + 1, 2000).received;
  EXPECT_NEAR(lost_count / (64 * 2000), 4 * 0.005, 0.003);
}

TEST(SimTraces, ReturnInboundAddressesAndTheDestinationOnlyWhereItsLinkIsInDoubt) {
  Rig clos;
  const std::vector<std::optional<Address>> hops{clos.address("leaf0", "nic0--leaf0"),
                                                 clos.address("spine0", "leaf0--spine0"),
                                                 clos.address("leaf1", "leaf1--spine0")};
  EXPECT_EQ(clos.trace(0, 4, clos.port_through("spine0")).hops, hops);
  EXPECT_FALSE(clos.backend.capabilities().destination_answers);
  Rig ring(quiet, "torus:dims=5");
  EXPECT_EQ(ring.trace(0, 2).hops.at(1), ring.address("node2", "node1--node2"));
  EXPECT_TRUE(ring.backend.capabilities().destination_answers);
}

TEST(SimTraces, MeetSilenceRateLimitsAndLoopbackAddresses) {
  EXPECT_TRUE(Rig({.tracing = {.silent_switch_fraction = 1}}).trace(0, 4).hops.empty());

  const std::vector<TraceRequest> requests(1000, {{0}, {1}});
  const auto answer_count = [&](Rig& rig) {
    return std::ranges::count(rig.backend.trace(requests), 1U,
                              [](const Trace& trace) { return trace.hops.size(); });
  };
  Rig lossy({.tracing = {.answer_loss_rate = 0.3}});
  EXPECT_NEAR(static_cast<double>(answer_count(lossy)), 700, 60);
  Rig limited({.tracing = {.answers_per_second = 10, .answer_burst_count = 50}});
  EXPECT_EQ(answer_count(limited), 50);
  limited.backend.wait_until(Instant(2s));
  EXPECT_EQ(answer_count(limited), 20);

  Rig unnumbered({.tracing = {.addressing = SwitchAddressing::per_switch}},
                 "spine-leaf:leaves=2,spines=1,nics_per_leaf=4,parallel_links=2");
  std::set<std::optional<Address>> spine_addresses;
  for (SourcePort port = first_source_port; port < first_source_port + 32; ++port)
    spine_addresses.insert(unnumbered.trace(0, 4, port).hops.at(1));
  EXPECT_EQ(spine_addresses.size(), 1U);
  for (const Link& link : unnumbered.topology().data().links)
    EXPECT_EQ(link.bundle.empty(), link.role == "nic");
}

TEST(Addressing, KeepsWhatALinkHasAndNeverRepeatsIt) {
  TopologyData data{.nodes = {{.name = "a", .addresses = {"10.0.0.2"}},
                              {.name = "b"},
                              {.name = "s", .kind = NodeKind::switch_node}},
                    .links = {{.a = 0, .b = 2}, {.a = 1, .b = 2, .b_address = "10.0.0.1"}}};
  const Fabric fabric = with_addresses({std::make_shared<Topology>(data), nullptr});
  std::vector<Address> addresses;
  for (const Link& link : fabric.topology->data().links)
    addresses.insert(addresses.end(), {link.a_address, link.b_address});
  EXPECT_EQ(addresses, (std::vector<Address>{"10.0.0.2", "10.0.0.3", "10.0.0.4", "10.0.0.1"}));
}

}  // namespace
}  // namespace fabricscope::sim_test
