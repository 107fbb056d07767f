#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "hw/control/controller.h"
#include "hw/control/reply_controls.h"
#include "hw/control/survey.h"
#include "model/io/files.h"
#include "tests/support/backend_contract.h"
#include "tests/support/local_cluster.h"

namespace fabricscope::hw {
namespace {

using namespace std::chrono_literals;

/// Two hosts on loopback, each with the NPUs 2 and 5.
struct NpuHosts {
  NpuHosts()
      : agents({.transport = TransportKind::ascend,
                .make_machine = [this](std::size_t host) { return machine(host); }}) {}

  /// The library's ports are fixed, so each test process has addresses of its own.
  static std::string address(std::size_t host, int npu) {
    const auto id = static_cast<unsigned>(getpid());
    return "127." + std::to_string(128 + id / 256 % 128) + "." + std::to_string(id % 256) + "." +
           std::to_string(16 * host + npu);
  }

  std::shared_ptr<Machine> machine(std::size_t host) const {
    const auto stand_ins = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "ascend";
    const std::string own = folder.file("host" + std::to_string(host));
    write_file(own + "/npus", "2 " + address(host, 2) + " 255.0.0.0 lo 20\n5 " + address(host, 5) +
                                  " 255.0.0.0 lo 20\n");
    std::filesystem::create_symlink(stand_ins / "hccn_tool", own + "/hccn_tool");
    return std::make_shared<Machine>(MachineOptions{
        .hccn_tool = own + "/hccn_tool", .cann_folder = stand_ins, .npu_trace_pause_ms = 20});
  }

  TempDir folder;
  LocalCluster agents;
};

struct NpuRig : NpuHosts, Controller {
  NpuRig() : Controller(agents.cluster()) {}
  ~NpuRig() override {
    for (const char* host : {"host0", "host1"})
      EXPECT_FALSE(path_exists(folder.file(host) + "/misuse"));
  }
};

INSTANTIATE_TEST_SUITE_P(Ascend, BackendContract,
                         testing::Values(ContractSubject{
                             .name = "StandIn",
                             .make = [] { return std::make_shared<NpuRig>(); },
                             .timeout = 2s,
                             .stop_last_agent =
                                 [](ProbeBackend& backend) {
                                   static_cast<NpuRig&>(backend).agents.stop(1);
                                 }}),
                         testing::PrintToStringParamName());

TEST(Ascend, NpusAreChosenByIdOrAddressAndKeepTheirOwnCounters) {
  NpuHosts hosts;
  Cluster& cluster = hosts.agents.cluster();
  cluster.hosts[0].devices = {{"5"}};
  cluster.hosts[1].devices = {{NpuHosts::address(1, 2), "0"}};
  const auto count = [&](const std::string& text) {
    write_file(hosts.folder.file("host0/stat5"), "roce_rx_cnp_pkt_num:" + text + "\n");
  };
  count("100");
  Controller controller(cluster);
  EXPECT_THAT(controller.endpoints(),
              testing::ElementsAre(testing::Field(&EndpointInfo::name, "host0/npu5"),
                                   testing::Field(&EndpointInfo::name, "host1/npu2")));
  EXPECT_THAT(survey_agents(cluster)[1].problems,
              testing::ElementsAre("no ascend device matches '0'"));
  count("141");
  const std::vector<CounterSample> samples = controller.read_counters();
  ASSERT_EQ(samples.size(), 2U);
  EXPECT_EQ(std::tuple(samples[0].counters, samples[1].counters, samples[1].rate_gbps),
            std::tuple(Counters{.cnp_received = 41}, Counters{}, 200));
}

TEST(Ascend, ATrainLongerThanTheResultBufferComesBackWhole) {
  NpuRig rig;
  const std::vector<Probe> probes{{{0}, {1}, 0xc001, 0xc001, 520}, {{0}, {2}, 0xc001, 0xc001, 520}};
  for (const ProbeResult& result : rig.run(probes, {.timeout = 2s}))
    EXPECT_EQ(result.received, 520U);
}

TEST(Ascend, AHostWithoutTheDriverSaysSo) {
  const Machine machine({.hccn_tool = "/nonexistent/hccn_tool"});
  EXPECT_THAT(machine.choose(TransportKind::ascend, {}).problem, testing::HasSubstr("--hccn-tool"));
}

TEST(Ascend, TracesAreReadWithNamesGapsAndTheDestination) {
  const auto address = [](const char* text) {
    return IpAddress::parse(text).value_or(IpAddress());
  };
  EXPECT_EQ(
      parse_traceroute("traceroute to 192.0.2.9 (192.0.2.9), 8 hops max\r\n"
                       " 1  leaf (192.0.2.1)  0.3 ms\r\n 2  * * *\r\n 3  * 192.0.2.3  1 ms\r\n"
                       " 4  192.0.2.9  1 ms\r\n 5  192.0.2.5\r\n",
                       address("192.0.2.9")),
      (Hops{address("192.0.2.1"), std::nullopt, address("192.0.2.3")}));
}

/// A pair with two ways out, chosen by the port's last bit, and one way back.
struct TwoWays {
  ProbeResult send(SourcePort port) {
    const Probe probe{{0}, {1}, port, 0xc000, 100, true};
    return controls.run({&probe, 1}, [this](std::span<const Probe> trains, bool) {
      std::vector<ProbeResult> results;
      for (const Probe& train : trains) {
        const double kept = (1 - out_loss[train.sport % 2]) * (1 - back_loss);
        results.push_back({.sent = train.packet_count,
                           .received = static_cast<std::uint32_t>(train.packet_count * kept + 1e-6),
                           .rtt_p50 = out_delay[train.sport % 2] + back_delay});
      }
      return results;
    })[0];
  }

  ReplyControls controls{first_source_port, source_port_count};
  std::array<double, 2> out_loss{};
  double back_loss = 0;
  std::array<Duration, 2> out_delay{10us, 10us};
  Duration back_delay = 10us;
};

TEST(ReplyControls, CreditLossAndDelayToTheRequestOnlyWhereTheWayBackIsClean) {
  TwoWays pair;
  EXPECT_EQ(pair.send(0xc001).rtt_p50, 10us);
  pair.out_delay[1] = 50us;
  for (int batch = 0; batch < 20; ++batch) EXPECT_NE(pair.send(0xc001).rtt_p50, 30us);
  EXPECT_EQ(pair.send(0xc001).rtt_p50, 50us);
  pair.out_loss[1] = 0.1;
  EXPECT_EQ(pair.send(0xc001).received, 90U);

  pair.back_delay = 50us;
  const ProbeResult slow = pair.send(0xc002);
  EXPECT_EQ(std::tuple(slow.received, slow.rtt_p50), std::tuple(100, std::nullopt));
  pair.back_loss = 0.05;
  EXPECT_EQ(pair.send(0xc002).sent, 0U);
}

}  // namespace
}  // namespace fabricscope::hw
