// Jobs and probes meet the same fault at the same time, whatever its kind.

#include <algorithm>

#include "tests/sim/backend/rig.h"
#include "tests/sim/world/stand.h"

namespace fabricscope::world_test {
namespace {

using namespace std::chrono_literals;

/// A fault on the way from nic0 to nic1, and what it does to a message of 10 MB, which takes 200
/// us.
struct KindCase {
  std::string kind;
  std::string keys;
  /// Infinite where the message waits for the fault's end.
  double message_us;
  /// The share of round trips that are lost, and the least that the median takes longer.
  double lost_share = 0;
  double extra_us = 0;
  ProbeStatus status = ProbeStatus::ok;
};

const std::string on_link = R"("link": "nic1--leaf0")";
const std::vector<KindCase> kind_cases{
    {"link_down", on_link, INFINITY, 1},
    {"link_flap", on_link + R"(, "down_ms": 100)", INFINITY, 1},
    {"link_loss", on_link + R"(, "loss_rate": 0.2)", 200 / 0.8, 1 - 0.8 * 0.8},
    {"link_delay", on_link + R"(, "extra_delay_ns": 30000)", 230, 0, 60},
    {"link_degrade", on_link + R"(, "rate_fraction": 0.25)", 800, 0, 2 * 3 * 64 * 8 / 400e3},
    {"switch_down", R"("node": "leaf0")", INFINITY, 1},
    {"switch_loss", R"("node": "leaf0", "loss_rate": 0.2)", 200 / 0.8, 1 - 0.8 * 0.8},
    {"blackhole", on_link + R"(, "flow_fraction": 1)", INFINITY, 1},
    {"endpoint_loss", R"("node": "nic1", "loss_rate": 0.2)", 200 / 0.8, 0.2},
    {"congestion", on_link + R"(, "flow_count": 3)", 200 * 4, 0, 1},
    {"pfc_storm", R"("node": "nic1", "pause_fraction": 0.75)", 200 * 4, 0, 1},
    {"host_slow", R"("node": "nic1", "extra_delay_ns": 50000)", 250, 0, 25},
    // The agent is no part of the job.
    {"agent_restart", R"("node": "nic1")", 200, 0, 0, ProbeStatus::destination_down},
};

class EachKind : public testing::TestWithParam<NetworkOptions> {
 protected:
  static bool has_frames() { return GetParam().model == ModelKind::frame; }

  /// The fault lasts from 100 to 200 ms, beside a job that sends the message every 10 ms.
  static void check(const KindCase& test) {
    SimOptions options = sim_test::quiet;
    options.network = GetParam();
    sim_test::Rig rig(
        options, has_frames()
                     ? "spine-leaf:leaves=2,spines=2,nics_per_leaf=4,mtu_bytes=1024" + no_latency
                     : two_leaves);
    rig.inject(R"({"kind": ")" + test.kind + R"(", )" + test.keys +
                   R"(, "from_round": 1, "until_round": 2})",
               100ms);
    const TrafficSources traffic =
        rig.traffic(R"({"pattern": "pair", "dst": "nic1", "bytes": "10MB", "interval_ms": 10})");
    JobRunner jobs(rig.backend.world(), traffic);
    rig.spread = 100ms;
    const ProbeResult before = rig.probe(0, 1, 4000);
    const ProbeResult during = rig.probe(0, 1, 4000);
    const ProbeResult after = rig.probe(0, 1, 4000);
    check_probes(test, before, during, after);
    check_job(test, jobs.finish({}).at(0));
  }

 private:
  static void check_probes(const KindCase& test, const ProbeResult& before,
                           const ProbeResult& during, const ProbeResult& after) {
    EXPECT_EQ(before.received, 4000U);
    EXPECT_EQ(after.received, 4000U);
    EXPECT_EQ(before.rtt_p50, after.rtt_p50);
    EXPECT_EQ(during.status, test.status);
    if (during.status != ProbeStatus::ok) return;
    EXPECT_NEAR(1 - during.received / 4000.0, test.lost_share, 0.03);
    if (during.received == 0) return;
    // Times are in whole nanoseconds.
    EXPECT_GE(sim_test::median_ns(during) - sim_test::median_ns(before), test.extra_us * 1e3 - 1);
  }

  static void check_job(const KindCase& test, const JobLog& log) {
    int hit_count = 0;
    for (const Iterations& run : log.iterations) {
      const Duration last_start = run.start + run.period * (run.count - 1);
      const bool is_hit = run.start >= 100ms && run.start < 200ms;
      EXPECT_TRUE(is_hit ? last_start < 200ms : last_start < 100ms || run.start >= 200ms);
      const double hit_us = std::isinf(test.message_us) ? 100e3 + 200 : test.message_us;
      const double length_us = to_ns(run.length) / 1e3;
      if (is_hit && test.lost_share > 0 && test.lost_share < 1) {
        // Some of so many lost frames are lost again, and wait for a timeout or for several.
        EXPECT_GE(length_us, has_frames() ? hit_us : hit_us + timeout_us / 2);
        EXPECT_LE(length_us, hit_us + (has_frames() ? 12 : 1.01) * timeout_us);
      } else {
        EXPECT_NEAR(length_us / (is_hit ? hit_us : 200), 1,
                    has_frames() && run.start >= 100ms && run.start <= 200ms ? 0.1 : 0.01);
      }
      hit_count += is_hit ? static_cast<int>(run.count) : 0;
    }
    EXPECT_EQ(hit_count, std::isinf(test.message_us) ? 1 : 10);
  }
};

TEST_P(EachKind, IsFeltByJobsAndProbesAtTheSameTime) {
  for (const FaultKind& kind : fault_kinds()) {
    SCOPED_TRACE(kind.name);
    const auto test = std::ranges::find(kind_cases, kind.name, &KindCase::kind);
    ASSERT_NE(test, kind_cases.end()) << "a new kind needs a case here";
    check(*test);
  }
}

TEST_P(EachKind, StallsAFlowInTheVeryBurstsThatLoseProbes) {
  if (has_frames()) GTEST_SKIP() << "frames are sent into a burst, and mended after it";
  Stand stand(GetParam());
  stand.inject(R"({"kind": "link_loss", "link": "nic1--leaf0", "loss_rate": 0.3, "burst_ms": 2})");
  // 100 ms of sending, and a packet every 10 us.
  const std::uint32_t flow = stand.send(0, 1, 5'000'000'000);
  const std::uint32_t train = stand.probe(0, 1, 30'000, 300ms);
  stand.run_to(300ms);
  const double end_us = stand.arrival_us(flow);
  const auto echo_count = std::ranges::count_if(stand.packets[train].echoes, [&](const Echo& echo) {
    return to_ns(echo.sent_at) / 1e3 < end_us;
  });
  EXPECT_GT(end_us, 110e3);
  EXPECT_NEAR(static_cast<double>(echo_count), 10'000, 5);
}

TEST_P(EachKind, SwallowsTheSameTuplesOfFlowsAndProbes) {
  Stand stand(GetParam());
  stand.inject(R"({"kind": "blackhole", "node": "leaf0"})");
  std::vector<std::pair<std::uint32_t, std::uint32_t>> tags;
  for (SourcePort port = first_source_port; port < first_source_port + 100; ++port)
    tags.emplace_back(stand.send(0, 1, 64, port), stand.probe(0, 1, 1, 1us, port));
  stand.world.engine().run();
  for (const auto& [flow, train] : tags)
    EXPECT_EQ(std::isinf(stand.arrival_us(flow)), stand.packets[train].delivered_count == 0);
  EXPECT_NEAR(stand.stalled_count, 50, 20);
}

INSTANTIATE_TEST_SUITE_P(Every, EachKind, every_model, testing::PrintToStringParamName());

}  // namespace
}  // namespace fabricscope::world_test
