#include "tests/support/backend_contract.h"

#include <algorithm>
#include <set>

namespace fabricscope {

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(BackendContract);

std::ostream& operator<<(std::ostream& out, const ContractSubject& subject) {
  return out << subject.name;
}

void BackendContract::SetUp() {
  backend_ = GetParam().make();
  if (!backend_) GTEST_SKIP() << GetParam().absence;
  endpoints_ = backend_->endpoints();
  ASSERT_GE(endpoints_.size(), 2U);
  ASSERT_FALSE(endpoints_.front().interfaces.empty() || endpoints_.back().interfaces.empty());
}

InterfaceRef BackendContract::first() const { return {0, endpoints_.front().interfaces[0].plane}; }

InterfaceRef BackendContract::last() const {
  return {static_cast<std::uint32_t>(endpoints_.size() - 1), endpoints_.back().interfaces[0].plane};
}

SourcePort BackendContract::port(const InterfaceRef& interface, std::size_t number) const {
  const std::vector<SourcePort>& ports = endpoints_[interface.endpoint].interfaces[0].source_ports;
  return ports.empty() ? static_cast<SourcePort>(first_source_port + number)
                       : ports[number % ports.size()];
}

Probe BackendContract::probe(const InterfaceRef& src, const InterfaceRef& dst,
                             std::uint32_t packet_count) const {
  return {src, dst, port(src), port(dst), packet_count};
}

std::vector<ProbeResult> BackendContract::run(const std::vector<Probe>& probes) {
  std::vector<ProbeResult> results = backend_->run(probes, {.timeout = GetParam().timeout});
  EXPECT_EQ(results.size(), probes.size());
  results.resize(probes.size());
  return results;
}

TEST_P(BackendContract, ListsDistinctEndpointsInAnOrderThatStays) {
  const std::vector<EndpointInfo> before = backend().endpoints();
  run({probe(first(), last(), 1)});
  const std::vector<EndpointInfo> after = backend().endpoints();
  ASSERT_EQ(before.size(), after.size());
  std::set<std::string> names;
  std::set<Address> addresses;
  for (std::size_t index = 0; index < before.size(); ++index) {
    EXPECT_EQ(before[index].name, after[index].name);
    EXPECT_TRUE(!before[index].name.empty() && names.insert(before[index].name).second);
    for (const Interface& interface : before[index].interfaces) {
      EXPECT_TRUE(!interface.address.empty() && addresses.insert(interface.address).second);
      for (const SourcePort sport : interface.source_ports) EXPECT_GE(sport, first_source_port);
    }
  }
}

TEST_P(BackendContract, AnswersEachProbeOfABatchInOrder) {
  const std::vector<Probe> probes{probe(first(), last(), 7), probe(last(), first(), 1),
                                  probe(first(), last(), 20)};
  const std::vector<ProbeResult> results = run(probes);
  for (std::size_t index = 0; index < probes.size(); ++index) {
    const ProbeResult& result = results[index];
    EXPECT_EQ(result.status, ProbeStatus::ok);
    EXPECT_EQ(result.sent, probes[index].packet_count);
    EXPECT_EQ(result.received, result.sent);
    EXPECT_EQ(result.delivered.value_or(result.sent), result.sent);
    EXPECT_GT(result.rtt_p50, Duration::zero());
    EXPECT_GE(result.rtt_p99, result.rtt_p50);
    EXPECT_LE(result.rtt_p99, GetParam().timeout);
  }
}

TEST_P(BackendContract, TakesAboutItsSpreadOverABatch) {
  constexpr auto spread = std::chrono::seconds(1);
  const std::vector<Probe> probes(10, probe(first(), last(), 20));
  const Instant start = backend().now();
  for (const ProbeResult& result :
       backend().run(probes, {.timeout = GetParam().timeout, .spread = spread, .seed = 1}))
    EXPECT_EQ(result.received, 20U);
  const Duration elapsed = backend().now() - start;
  // The last packets leave in the last of 20 slots, and the ten probes share the one spread.
  EXPECT_GE(elapsed, Duration(spread) * 19 / 20);
  EXPECT_LT(elapsed, 3 * spread + GetParam().timeout);
}

TEST_P(BackendContract, CountsTheArrivalsOfAOneWayProbe) {
  Probe one_way = probe(first(), last(), 5);
  one_way.one_way = true;
  const ProbeResult result = run({one_way})[0];
  EXPECT_EQ(result.status, ProbeStatus::ok);
  EXPECT_EQ(result.sent, 5U);
  EXPECT_EQ(result.received, 5U);
}

TEST_P(BackendContract, TakesEmptyBatches) {
  EXPECT_TRUE(backend().run({}, {.timeout = GetParam().timeout}).empty());
  EXPECT_TRUE(backend().trace({}).empty());
}

TEST_P(BackendContract, CountsALateReplyApartAndNeverCreditsItToTheNextBatch) {
  const std::vector<Probe> probes{probe(first(), last(), 5)};
  const ProbeResult late = backend().run(probes, {.timeout = std::chrono::nanoseconds(1)}).at(0);
  EXPECT_EQ(late.status, ProbeStatus::ok);
  EXPECT_EQ(late.sent, 5U);
  EXPECT_EQ(late.received, 0U);
  // A live prober stops listening at the timeout, and may not hear the last ones.
  EXPECT_LE(late.late.value_or(UINT32_MAX), 5U);
  EXPECT_EQ(late.rtt_p50.has_value(), late.late > 0U);
  EXPECT_EQ(run({probe(first(), last(), 2)})[0].received, 2U);
}

TEST_P(BackendContract, TimesTheTwoSizesOfATrainApart) {
  std::vector<Probe> probes{probe(first(), last(), 20), probe(first(), last(), 20)};
  probes[0].has_contrast = true;
  const std::vector<ProbeResult> results = run(probes);
  const ProbeResult& both = results.at(0);
  EXPECT_EQ(both.received, 20U);
  EXPECT_NE(both.contrast.value_or(Contrast{}).extra_bytes, 0);
  EXPECT_FALSE(results.at(1).contrast);
  EXPECT_GT(both.rtt_min, Duration::zero());
  EXPECT_TRUE(both.rtt_min <= both.rtt_p50 && both.rtt_p50 <= both.rtt_p90 &&
              both.rtt_p90 <= both.rtt_p99);
  EXPECT_TRUE(both.rtt_min <= both.rtt_mean && both.rtt_mean <= both.rtt_p99);
}

TEST_P(BackendContract, RefusesAPortThatItDidNotOffer) {
  const std::vector<SourcePort> ports = backend().endpoints()[0].interfaces[0].source_ports;
  if (ports.empty()) GTEST_SKIP() << "this backend sends from any port";
  Probe refused = probe(first(), last(), 1);
  for (refused.sport = first_source_port; std::ranges::count(ports, refused.sport) > 0;)
    ++refused.sport;
  const std::vector<ProbeResult> results = run({refused, probe(first(), last(), 1)});
  EXPECT_EQ(results[0].status, ProbeStatus::unsupported);
  EXPECT_EQ(results[1].received, 1U);
}

TEST_P(BackendContract, TracesAFlowOverTheSameHopsEachTime) {
  const Capabilities capabilities = backend().capabilities();
  if (!capabilities.can_trace) GTEST_SKIP() << "this backend cannot trace";
  std::vector<TraceRequest> requests;
  for (std::size_t number = 0; number < 4; ++number)
    requests.push_back({first(), last(), port(first(), number)});
  const std::vector<Trace> before = backend().trace(requests);
  std::ranges::reverse(requests);
  const std::vector<Trace> after = backend().trace(requests);
  ASSERT_EQ(before.size(), requests.size());
  ASSERT_EQ(after.size(), requests.size());
  const Address destination = backend().endpoints().back().interfaces[0].address;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const Trace& trace = before[index];
    EXPECT_EQ(trace.status, ProbeStatus::ok);
    EXPECT_EQ(trace.hops, after[requests.size() - 1 - index].hops);
    if (trace.hops.empty()) continue;
    EXPECT_TRUE(trace.hops.back().has_value());
    EXPECT_TRUE(capabilities.destination_answers || trace.hops.back() != destination);
  }
}

TEST_P(BackendContract, CountsNoErrorsOnAHealthyFabric) {
  backend().read_counters();
  run({probe(first(), last(), 10)});
  for (const CounterSample& sample : backend().read_counters()) {
    EXPECT_LE(sample.endpoint, last().endpoint);
    EXPECT_EQ(sample.counters.crc_errors + sample.counters.link_downs, 0U);
  }
}

TEST_P(BackendContract, HasAClockThatOnlyGoesForward) {
  const Instant start = backend().now();
  run({probe(first(), last(), 1)});
  EXPECT_GT(backend().now(), start);
  const Instant moment = backend().now() + std::chrono::milliseconds(20);
  backend().wait_until(moment);
  EXPECT_GE(backend().now(), moment);
  backend().wait_until(start);
  EXPECT_GE(backend().now(), moment);
}

TEST_P(BackendContract, ReportsADeadAgentAsAStatusAndNotAsLoss) {
  if (!GetParam().stop_last_agent) GTEST_SKIP() << "this backend's agents cannot be stopped here";
  GetParam().stop_last_agent(backend());
  const std::vector<ProbeResult> results =
      run({probe(first(), last(), 3), probe(last(), first(), 3)});
  EXPECT_EQ(results[0].status, ProbeStatus::destination_down);
  EXPECT_EQ(results[1].status, ProbeStatus::source_down);
  const std::vector<TraceRequest> requests{{last(), first(), port(last())}};
  EXPECT_EQ(backend().trace(requests).at(0).status, ProbeStatus::source_down);
  EXPECT_EQ(backend().endpoints().size(), last().endpoint + 1);
}

}  // namespace fabricscope
