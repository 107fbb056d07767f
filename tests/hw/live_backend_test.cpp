#include <gmock/gmock.h>

#include <cstdlib>
#include <thread>

#include "hw/cluster/certificates.h"
#include "hw/cluster/host_list.h"
#include "hw/control/controller.h"
#include "hw/control/survey.h"
#include "hw/host/parallel.h"
#include "hw/host/stop_signal.h"
#include "model/basics/error.h"
#include "model/io/files.h"
#include "tests/hw/fake_roce.h"
#include "tests/support/backend_contract.h"
#include "tests/support/local_cluster.h"

namespace fabricscope::hw {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// Generous, since a test machine may be busy; only lossy batches wait for it.
constexpr Duration patience = 1s;

struct Agents {
  Agents(std::shared_ptr<FakeRoce> fake, LocalCluster::Options options)
      : roce(std::move(fake)), agents(std::move(options)) {}
  std::shared_ptr<FakeRoce> roce;
  LocalCluster agents;
};

/// A controller that owns its agents.
struct Rig : Agents, Controller {
  explicit Rig(
      LocalCluster::Options options, std::shared_ptr<FakeRoce> fake = nullptr,
      const std::function<void(ProbeSettings&)>& adjust = [](ProbeSettings&) {})
      : Agents(std::move(fake), std::move(options)),
        Controller((adjust(agents.cluster().probe), agents.cluster())) {}

  ProbeResult send(std::uint32_t src, std::uint32_t dst, std::uint32_t packet_count = 10,
                   SourcePort sport = 0xc001, SourcePort reply_sport = 0xc002) {
    const Probe probe{{src}, {dst}, sport, reply_sport, packet_count};
    return run({&probe, 1}, {.timeout = patience}).at(0);
  }
  void await_agents() {
    for (int wait = 0; wait < 1000 && std::ranges::count(agents_up(), false) > 0; ++wait) {
      std::this_thread::sleep_for(10ms);
      endpoints();
    }
  }
};

LocalCluster::Options on_fake(const std::shared_ptr<FakeRoce>& roce) {
  return {.transport = TransportKind::verbs,
          .make_machine = [roce](std::size_t host) { return roce->machine(host); }};
}

std::shared_ptr<FakeRoce> stamping_mlx5() {
  auto roce = std::make_shared<FakeRoce>("mlx5_core");
  roce->facts.clock = {.mask = (1ULL << 41) - 1, .rate_khz = 156'250};
  return roce;
}

ContractSubject live_subject(const std::string& name, std::function<std::shared_ptr<Rig>()> make) {
  return {.name = name,
          .make = std::move(make),
          .absence = "set FABRICSCOPE_TEST_DEVICES to two RDMA devices that may probe each other",
          .timeout = 2s,
          .stop_last_agent = [](ProbeBackend& backend) {
            LocalCluster& agents = static_cast<Rig&>(backend).agents;
            agents.stop(agents.cluster().hosts.size() - 1);
          }};
}

std::shared_ptr<Rig> fake_rig(const std::shared_ptr<FakeRoce>& roce) {
  return std::make_shared<Rig>(on_fake(roce), roce);
}

/// Two hosts behind one relay behind another.
std::shared_ptr<Rig> relayed_rig() {
  return std::make_shared<Rig>(LocalCluster::Options{
      .host_count = 4, .relay_of = [](std::size_t host) {
        return host == 0 ? std::nullopt : std::optional<std::size_t>(host == 1 ? 0 : 1);
      }});
}

std::shared_ptr<Rig> real_verbs_rig() {
  const char* list = std::getenv("FABRICSCOPE_TEST_DEVICES");
  if (!list) return nullptr;
  const auto make_machine = [devices = expand_device_list(list)](std::size_t host) {
    return std::make_shared<Machine>(MachineOptions{.devices = {devices.at(host)}, .pool_size = 8});
  };
  return std::make_shared<Rig>(
      LocalCluster::Options{.transport = TransportKind::verbs, .make_machine = make_machine},
      nullptr, [](ProbeSettings& settings) { settings.trace_timeout = 500ms; });
}

INSTANTIATE_TEST_SUITE_P(
    Live, BackendContract,
    testing::Values(
        live_subject("Udp", [] { return std::make_shared<Rig>(LocalCluster::Options()); }),
        live_subject("UdpBehindRelays", relayed_rig),
        live_subject("FakeMlx5", [] { return fake_rig(stamping_mlx5()); }),
        live_subject("FakeRxe", [] { return fake_rig(std::make_shared<FakeRoce>("rxe")); }),
        live_subject("Verbs", real_verbs_rig)),
    testing::PrintToStringParamName());

TEST(Verbs, SteersAndMarksBothDirections) {
  const auto roce = stamping_mlx5();
  Rig rig(on_fake(roce), roce, [](ProbeSettings& settings) {
    settings.traffic_class = 106;
    settings.service_level = 3;
    settings.payload_bytes = 700;
  });
  for (const auto& [out, back] :
       {std::pair<SourcePort, SourcePort>{0xc000, 0xffff}, {0xd234, 0xc000}}) {
    roce->packets.clear();
    ASSERT_EQ(rig.send(0, 1, 5, out, back).received, 5U);
    ASSERT_EQ(roce->packets.size(), 10U);
    for (const FakePacket& packet : roce->packets) {
      EXPECT_EQ(packet.source_port, packet.from == roce->address(0) ? out : back);
      EXPECT_EQ(std::tuple(packet.traffic_class, packet.service_level, packet.size_bytes),
                std::tuple(106, 3, 700));
    }
  }
  EXPECT_EQ(roce->misuse_count, 0U);
}

TEST(Verbs, SoftRoceSendsFromExactlyThePortsThatItOffers) {
  const auto rig = fake_rig(std::make_shared<FakeRoce>("rxe"));
  const auto endpoints = rig->endpoints();
  const auto& out = endpoints[0].interfaces[0].source_ports;
  const auto& back = endpoints[1].interfaces[0].source_ports;
  ASSERT_EQ(out.size(), 64U);
  for (std::size_t i = 0; i < out.size(); i += 9) {
    ASSERT_EQ(rig->send(0, 1, 1, out[i], back[i]).received, 1U);
    EXPECT_EQ(rig->roce->packets.end()[-2].source_port, out[i]);
    EXPECT_EQ(rig->roce->packets.back().source_port, back[i]);
  }
}

TEST(Verbs, NicClocksGiveTheWireTimeDespiteOffsetsWrapsAndTurnaround) {
  for (const bool is_v6 : {false, true}) {
    const auto roce = stamping_mlx5();
    roce->is_v6 = is_v6;
    Rig rig(on_fake(roce), roce,
            [](ProbeSettings& settings) { settings.packets_per_second = 200; });
    const ProbeResult result = rig.send(0, 1, 30);
    EXPECT_EQ(result.received, 30U);
    // A tick is 6.4 ns, and four stamps are rounded.
    EXPECT_NEAR(to_ns(result.rtt_p50.value_or(0ns)), 2 * FakeRoce::wire_ns, 14);
    EXPECT_NEAR(to_ns(result.rtt_p99.value_or(0ns)), 2 * FakeRoce::wire_ns, 14);
  }
}

TEST(Verbs, TellsLostRequestsFromLostReplies) {
  const auto rig = fake_rig(stamping_mlx5());
  rig->roce->drops = [prober = rig->roce->address(0), requests = 0,
                      replies = 0](const FakePacket& packet) mutable {
    return packet.from == prober ? ++requests % 4 == 0 : ++replies % 3 == 0;
  };
  const ProbeResult result = rig->send(0, 1, 40);
  EXPECT_EQ(std::tuple(result.sent, result.delivered, result.received), std::tuple(40, 30, 20));
}

TEST(Verbs, AStallInASpreadBatchIsNoLossAndHidesNone) {
  const auto rig = fake_rig(stamping_mlx5());
  rig->roce->drops = [prober = rig->roce->address(0), requests = 0,
                      replies = 0](const FakePacket& packet) mutable {
    if (packet.from != prober) return ++replies == 20;
    if (++requests == 10) std::this_thread::sleep_for(40ms);
    return requests == 30;
  };
  const Probe probe{{0}, {1}, 0xc001, 0xc002, 40};
  const ProbeResult result = rig->run({&probe, 1}, {.timeout = 100ms, .spread = 400ms})[0];
  EXPECT_EQ(std::tuple(result.sent, result.delivered, result.received), std::tuple(40, 39, 38));
}

TEST(Verbs, FollowsItsGidAfterAFlapAndRecoversBrokenQueues) {
  const auto rig = fake_rig(stamping_mlx5());
  ASSERT_EQ(rig->send(0, 1).received, 10U);
  rig->roce->gid_index = 5;
  rig->roce->break_queues(1);
  std::this_thread::sleep_for(200ms);
  EXPECT_EQ(rig->send(0, 1, 700).received, 700U);
  EXPECT_EQ(rig->roce->misuse_count, 0U);
}

TEST(Verbs, ADeadGatewayIsLossAndIsWaitedForOnlyOnce) {
  const auto rig = fake_rig(stamping_mlx5());
  rig->roce->behind_dead_gateway = {rig->roce->address(0)};
  const std::vector<Probe> probes{{{0}, {1}, 0xc001, 0xc001, 3}, {{0}, {1}, 0xc002, 0xc001, 3}};
  for (const ProbeResult& result : rig->run(probes, {.timeout = patience}))
    EXPECT_EQ(std::tuple(result.status, result.sent, result.received),
              std::tuple(ProbeStatus::ok, 3, 0));
  // One for the replies, which share a port, and one failure.
  EXPECT_EQ(rig->roce->handle_count, 2U);
}

TEST(Verbs, RefusesAPayloadAboveTheMtuAndAdmitsThatItCannotSteer) {
  const auto roce = std::make_shared<FakeRoce>("bnxt_en");
  roce->facts.mtu_bytes = 1024;
  EXPECT_FALSE(fake_rig(roce)->capabilities().can_steer);
  EXPECT_THAT(input_error_of([&] {
                Rig(on_fake(roce), roce,
                    [](ProbeSettings& settings) { settings.payload_bytes = 1025; });
              }),
              HasSubstr("host0/fake0 takes at most 1024"));
}

TEST(Verbs, CountsTheRoutersThatRequestsCross) {
  for (const bool is_v6 : {false, true}) {
    const auto roce = stamping_mlx5();
    roce->is_v6 = is_v6;
    EXPECT_EQ(fake_rig(roce)->send(0, 1).hop_count, 3);
  }
}

TEST(Verbs, AResetDeviceIsNoLossKeepsNoLoopSpinningAndIsOpenedAgain) {
  const auto rig = fake_rig(stamping_mlx5());
  ASSERT_EQ(rig->send(0, 1).received, 10U);
  rig->roce->reset(1);
  const std::uint64_t poll_count = rig->roce->poll_count;
  std::this_thread::sleep_for(100ms);
  EXPECT_LT(rig->roce->poll_count, poll_count + 10);
  EXPECT_EQ(rig->send(0, 1).status, ProbeStatus::destination_down);
  EXPECT_THAT(rig->agents_up(), testing::Each(true));
  for (int wait = 0; wait < 1000 && rig->send(0, 1).status != ProbeStatus::ok; ++wait)
    std::this_thread::sleep_for(10ms);
  EXPECT_EQ(rig->send(0, 1).received, 10U);
}

TEST(Verbs, AHandleThatThisHostRefusesIsNoLoss) {
  const auto roce = std::make_shared<FakeRoce>("hns3");
  roce->top_service_level = 7;
  Rig rig(on_fake(roce), roce, [](ProbeSettings& settings) { settings.service_level = 8; });
  EXPECT_EQ(rig.send(0, 1).status, ProbeStatus::unsupported);
}

TEST(Verbs, ReceivesThatCouldNotBePostedArePostedLater) {
  const auto rig = fake_rig(stamping_mlx5());
  rig->roce->drops = [roce = rig->roce.get(), count = 0](const FakePacket&) mutable {
    if (++count % 2 == 0 && count < 1600) roce->refused_receive_count = 1;
    return false;
  };
  EXPECT_EQ(rig->send(0, 1, 1500).received, 1500U);
}

TEST(Verbs, ABondPinsNoPathAndSendsOnAsManyQueuePairsAsItHasMembers) {
  const auto roce = stamping_mlx5();
  for (const char* member : {"a", "b"})
    write_file(roce->sysfs.file("class/net/fabric0/lower_") + member, "x");
  const auto rig = fake_rig(roce);
  EXPECT_FALSE(rig->endpoints()[0].interfaces[0].can_steer);
  std::set<std::uint32_t> queues;
  for (SourcePort port = 0xc000; port < 0xc010; ++port) {
    rig->send(0, 1, 1, port);
    queues.insert(roce->packets.end()[-2].queue);
  }
  EXPECT_EQ(queues.size(), 2U);
}

TEST(Controller, ARestartedAgentIsNeverLossAndOffersItsNewPorts) {
  const auto rig = fake_rig(std::make_shared<FakeRoce>("rxe"));
  const auto port = [&](int end) { return rig->endpoints()[end].interfaces[0].source_ports[0]; };
  const SourcePort old_port = port(1);
  rig->agents.stop(1);
  rig->agents.start(1);
  EXPECT_EQ(rig->send(0, 1, 5, port(0), old_port).status, ProbeStatus::destination_down);
  rig->await_agents();
  EXPECT_EQ(rig->send(0, 1, 5, port(0), old_port).status, ProbeStatus::unsupported);
  EXPECT_EQ(rig->send(0, 1, 5, port(0), port(1)).received, 5U);
}

TEST(Controller, AnAgentThatDiesOrRestartsInMidBatchIsNeverLoss) {
  for (const std::size_t victim : {0, 1}) {
    Rig rig({}, nullptr, [](ProbeSettings& settings) { settings.packets_per_second = 100; });
    std::thread killer([&] {
      std::this_thread::sleep_for(200ms);
      rig.agents.stop(victim);
      rig.agents.start(victim);
    });
    EXPECT_EQ(rig.send(0, 1, 100).status,
              victim == 0 ? ProbeStatus::source_down : ProbeStatus::destination_down);
    killer.join();
  }
}

TEST(Controller, ASpreadMayOutlastTheAgentTimeout) {
  Rig rig({});
  rig.agents.cluster().probe.agent_timeout = 2s;
  const Probe probe{{0}, {1}, 0xc001, 0xc002, 20};
  Controller hasty(rig.agents.cluster());
  EXPECT_EQ(hasty.run({&probe, 1}, {.timeout = 200ms, .spread = 3s})[0].received, 20U);
}

TEST(Controller, PlacesItsWindowAnywhereWithinALongSpread) {
  EXPECT_EQ(window_delay({.spread = longest_spread, .seed = 1}), 0s);
  std::vector<Duration> delays;
  for (std::uint64_t seed = 0; seed < 200; ++seed)
    delays.push_back(window_delay({.spread = 54min, .seed = seed}));
  EXPECT_LT(std::ranges::min(delays), 5min);
  EXPECT_GT(std::ranges::max(delays), 49min);
  EXPECT_LE(std::ranges::max(delays), 54min - longest_spread);
}

TEST(Controller, AStopSignalEndsItsWaitsAndLeavesTheBatchWhole) {
  Rig rig({});
  const StopSignal stop;
  const std::jthread user([] {
    std::this_thread::sleep_for(100ms);
    std::raise(SIGTERM);
  });
  const Instant start = rig.now();
  const Probe probe{{0}, {1}, 0xc001, 0xc002, 20};
  const BatchTiming timing{.timeout = patience, .spread = 54min, .seed = 1};
  EXPECT_EQ(rig.run({&probe, 1}, timing)[0].received, 20U);
  rig.wait_until(start + 1h);
  EXPECT_LT(rig.now() - start, window_delay(timing));
}

TEST(Controller, GivesUpABatchUnderWayOnceItHeedsAStopSignal) {
  Rig rig({});
  const StopSignal stop;
  rig.heed_stop();
  const std::jthread user([] {
    std::this_thread::sleep_for(100ms);
    std::raise(SIGTERM);
  });
  const Probe probe{{0}, {1}, 0xc001, 0xc002, 20};
  EXPECT_THROW(rig.run({&probe, 1}, {.timeout = patience, .spread = longest_spread}), Stopped);
}

TEST(Controller, SeveralShareTheSameAgentsAtOnce) {
  const auto roce = stamping_mlx5();
  for (const LocalCluster::Options& options : {LocalCluster::Options(), on_fake(roce)}) {
    LocalCluster agents(options);
    in_parallel(3, 3, [&](std::size_t seed) {
      Controller controller(agents.cluster());
      const std::vector<Probe> probes{{{0}, {1}, 0xc001, 0xc002, 20},
                                      {{1}, {0}, 0xc002, 0xc001, 20}};
      for (int round = 0; round < 3; ++round) {
        for (const ProbeResult& result : controller.run(probes, {patience, 50ms, seed}))
          EXPECT_EQ(result.received, 20U);
        controller.read_counters();
      }
    });
  }
}

TEST(Controller, ADeadRelaySilencesItsSubtreeUntilItIsBack) {
  const auto rig = relayed_rig();
  rig->agents.stop(1);
  EXPECT_EQ(rig->send(0, 3).status, ProbeStatus::destination_down);
  EXPECT_THAT(survey_agents(rig->agents.cluster())[3].error, HasSubstr("relay 127.0.0.1"));
  rig->agents.start(1);
  rig->await_agents();
  EXPECT_EQ(rig->send(2, 3).received, 10U);
}

TEST(Controller, RememberedEndpointsJoinWhenTheirAgentDoes) {
  Rig first({.host_count = 3});
  const auto remembered = first.endpoints();
  first.agents.stop(2);
  EXPECT_EQ(Controller(first.agents.cluster()).endpoints().size(), 2U);
  Controller second(first.agents.cluster(), remembered);
  const Probe probe{{0}, {2}};
  EXPECT_EQ(second.run({&probe, 1}, {.timeout = patience})[0].status,
            ProbeStatus::destination_down);
  first.agents.start(2);
  for (int wait = 0; wait < 1000 && !second.agents_up()[2]; ++wait) {
    std::this_thread::sleep_for(10ms);
    second.endpoints();
  }
  EXPECT_EQ(second.run({&probe, 1}, {.timeout = patience})[0].received, 1U);
}

TEST(Controller, RepliesOverTheRateCapAreWithheldAndNotCountedAsLoss) {
  Rig rig({.host_count = 3, .max_packets_per_second = 1000}, nullptr,
          [](ProbeSettings& settings) { settings.packets_per_second = 1000; });
  const std::vector<Probe> probes{{{0}, {2}, 0xc001, 0xc001, 600}, {{1}, {2}, 0xc001, 0xc001, 600}};
  const auto results = rig.run(probes, {.timeout = patience});
  const AgentStatus responder = survey_agents(rig.agents.cluster())[2];
  EXPECT_GT(responder.rate_limited_count, 0U);
  EXPECT_EQ(responder.answered_count + responder.rate_limited_count, 1200U);
  for (const ProbeResult& result : results) EXPECT_EQ(result.received, result.sent);
}

TEST(Controller, ReportsEachRiseOfACounterOnce) {
  const auto roce = stamping_mlx5();
  const auto set = [&](const std::string& value) {
    write_file(roce->sysfs.file("class/infiniband/fake0/ports/1/hw_counters/np_cnp_sent"), value);
  };
  set("1000\n");
  const auto rig = fake_rig(roce);
  set("1007\n");
  const auto samples = rig->read_counters();
  ASSERT_EQ(samples.size(), 2U);
  EXPECT_EQ(samples[1].counters, Counters{.cnp_sent = 7});
  EXPECT_TRUE(rig->read_counters().empty());
}

TEST(Tls, OnlyTheControllerAndRelaysOfTheSameAuthorityMayCall) {
  LocalCluster agents({});
  Cluster cluster = agents.cluster();
  const std::string own = cluster.tls_directory.value_or("");
  const auto is_served_as = [&](const std::string& identity) {
    const TempDir folder;
    for (const char* name : {"/cert.pem", "/key.pem"})
      write_file(folder.file("controller") + name, read_text_file(identity + name).text);
    write_file(folder.file("controller/ca.pem"), read_text_file(own + "/ca.pem").text);
    cluster.tls_directory = folder.path();
    return survey_agents(cluster)[0].error.empty();
  };
  const TempDir foreign;
  cluster.tls_directory = foreign.path();
  issue_certificates(cluster);
  EXPECT_TRUE(is_served_as(controller_tls_directory(own)));
  EXPECT_FALSE(is_served_as(host_tls_directory(own, "host1")));
  EXPECT_FALSE(is_served_as(controller_tls_directory(foreign.path())));
  cluster.tls_directory.reset();
  EXPECT_THROW(Controller{cluster}, RunError);
}

}  // namespace
}  // namespace fabricscope::hw
