#include <fabricscope/hccl.h>
#include <fabricscope/probing.h>
#include <fabricscope/simulation.h>
#include <gmock/gmock.h>

#include <cmath>
#include <functional>

namespace fabricscope::v1 {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

/// Four NICs on one switch, whose results a test may spoil.
class OneSwitch : public Backend {
 public:
  std::vector<Nic> nics() override { return listed; }
  std::vector<Trace> trace(const std::vector<Flow>& flows) override {
    std::vector<Trace> traces(flows.size());
    for (Trace& trace : traces) trace.hops = hops;
    return traces;
  }
  std::vector<PingResult> ping(const std::vector<Ping>& pings,
                               const PingTiming& /*timing*/) override {
    std::vector<PingResult> results;
    for (const Ping& ping : pings) {
      const std::uint32_t count = ping.packet_count;
      spoil(ping,
            results.emplace_back(PingResult{.sent_count = count,
                                            .received_count = count,
                                            .round_trips_ns = std::vector<double>(count, 4000)}));
    }
    results.resize(results.size() + extra_count);
    return results;
  }
  std::vector<NicCounters> read_counters() override { return counters; }
  std::int64_t now_ns() override { return time_ns; }
  void wait_until_ns(std::int64_t moment_ns) override { time_ns = std::max(time_ns, moment_ns); }

  Diagnosis watch() {
    Monitor monitor(discover(*this).fabric, *this);
    is_watched = true;
    for (int round = 0; round < 10; ++round) monitor.run_round();
    return monitor.diagnosis();
  }

  std::vector<Nic> listed{{"a", "ha", "10.0.0.1"},
                          {"b", "hb", "10.0.0.2"},
                          {"c", "hc", "10.0.0.3"},
                          {"d", "hd", "10.0.0.4"}};
  std::vector<std::string> hops{"10.0.0.254"};
  std::function<void(const Ping&, PingResult&)> spoil = [](const Ping&, PingResult&) {};
  std::vector<NicCounters> counters;
  bool is_watched = false;
  std::size_t extra_count = 0;
  std::int64_t time_ns = 0;
};

bool touches(const Ping& ping, std::uint32_t nic) {
  return ping.flow.src == nic || ping.flow.dst == nic;
}

TEST(UserBackend, GivesEachLinkItsShareOfTheRoundTrip) {
  const Diagnosis diagnosis = OneSwitch().watch();
  EXPECT_THAT(diagnosis.findings(), IsEmpty());
  ASSERT_EQ(diagnosis.links().size(), 4);
  // A round trip crosses two links twice.
  for (const LinkResult& link : diagnosis.links()) EXPECT_NEAR(link.delay_ns.value_or(0), 1000, 1);
  for (const ProbeResult& probe : diagnosis.probes()) EXPECT_EQ(probe.pass_rate, 1);
}

TEST(UserBackend, AHostThatCannotTakePartGetsNoLinkBlamed) {
  OneSwitch backend;
  backend.spoil = [&](const Ping& ping, PingResult& result) {
    if (backend.is_watched && touches(ping, 2))
      result = {ping.flow.src == 2 ? PingResult::Status::source_down
                                   : PingResult::Status::destination_down};
  };
  const Diagnosis diagnosis = backend.watch();
  ASSERT_EQ(diagnosis.open_findings().size(), 1);
  EXPECT_EQ(diagnosis.open_findings()[0].kind, "agent_down");
  EXPECT_TRUE(diagnosis.links()[2].is_unwatched);
}

TEST(UserBackend, ItsCountersOpenFindings) {
  OneSwitch backend;
  backend.counters = {{.nic = 1, .crc_error_count = 5000, .received_count = 1'000'000}};
  EXPECT_THAT(backend.watch().findings().at(0).links, ElementsAre(HasSubstr("b--")));
}

TEST(UserBackend, ItsLoadsShowWherePausesBegin) {
  OneSwitch backend;
  backend.spoil = [](const Ping&, PingResult& result) { result.round_trips_ns.clear(); };
  backend.counters = {{.nic = 0, .pause_received_count = 90'000, .rate_gbps = 100, .sent_gbps = 70},
                      {.nic = 2, .rate_gbps = 100, .received_gbps = 99}};
  const Finding finding = backend.watch().findings().at(0);
  EXPECT_EQ(finding.kind, "congestion");
  EXPECT_THAT(finding.links, ElementsAre(HasSubstr("c--")));
}

TEST(UserBackend, WhatCannotBeTrueIsRefused) {
  const auto refusal = [](const std::function<void(OneSwitch&)>& change) -> std::string {
    OneSwitch backend;
    change(backend);
    try {
      backend.watch();
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_THAT(refusal([](OneSwitch& one) { one.extra_count = 1; }), HasSubstr("one for each"));
  EXPECT_THAT(refusal([](OneSwitch& one) { one.listed[1].address = "::ffff:10.0.0.1"; }),
              HasSubstr("of its own"));
  EXPECT_THAT(refusal([](OneSwitch& one) { one.counters = {{.nic = 4}}; }), HasSubstr("no NIC 4"));
  EXPECT_THAT(refusal([](OneSwitch& one) {
                one.spoil = [](const Ping&, PingResult& result) { ++result.received_count; };
              }),
              HasSubstr("no count may exceed"));
  EXPECT_THAT(refusal([](OneSwitch& one) {
                one.spoil = [](const Ping&, PingResult& result) { result.round_trips_ns = {NAN}; };
              }),
              HasSubstr("a round trip must"));
}

TEST(UserBackend, ItsOwnExceptionsPassAndSilenceIsARunError) {
  OneSwitch backend;
  const Fabric fabric = discover(backend).fabric;
  EXPECT_THAT([&] { Monitor(fabric, backend, {.packets_per_probe = 0}); },
              ThrowsMessage<Error>(HasSubstr("packets_per_probe")));
  EXPECT_THROW(Monitor(Fabric("fat-tree:k=4"), backend), std::runtime_error);
  backend.spoil = [](const Ping&, PingResult&) { throw std::domain_error("mine"); };
  EXPECT_THROW(backend.watch(), std::domain_error);
  OneSwitch silent;
  silent.hops = {""};
  EXPECT_THROW(discover(silent), RunError);
}

TEST(Simulation, TimesAFlowAtItsLinksRateAndNamesBadOptions) {
  const Fabric fabric("spine-leaf:leaves=2,spines=1,nics_per_leaf=2");
  TrafficOptions options{.src = "nic0", .dst = "nic2"};
  // 50 MB take 1 ms at 400 Gb/s, and 2% more for the frames' headers.
  EXPECT_NEAR(time_pattern(fabric, "pair", 50'000'000, options).completion_ns.value_or(0), 1.02e6,
              1e4);
  options.failed = {"spine0"};
  EXPECT_FALSE(time_pattern(fabric, "pair", 1000, options).completion_ns);
  EXPECT_THAT([&] { time_pattern(fabric, "all-reduce", 1000, {.model = "frames"}); },
              ThrowsMessage<Error>(HasSubstr("did you mean 'frame'")));
  EXPECT_THROW(time_pattern(fabric, "all-reduce", 1000, {.qp_count = 0}), Error);
  EXPECT_THROW(time_workload(fabric, "no such file"), Error);
  EXPECT_THROW(time_flows(fabric, "no such file"), Error);
  EXPECT_THROW(run_scenario("no such file"), Error);
  EXPECT_THROW(RankGraph{fabric}, Error);
}

}  // namespace
}  // namespace fabricscope::v1
