#include <gtest/gtest.h>

#include "tests/sim/backend/rig.h"

namespace fabricscope::sim_test {
namespace {

using namespace std::chrono_literals;

struct JobsOutcome {
  /// Of each job.
  std::vector<double> iteration_counts;
  std::vector<std::size_t> logged_counts;
  double marked_count = 0;
  double rtt_ns = 0;
};

/// 50 ms of traffic, in the middle of which a link halves its rate.
JobsOutcome run_jobs(const std::string& json, double tolerance, bool is_interrupted) {
  SimOptions options = quiet;
  options.network.tolerance = tolerance;
  Rig rig(options, "spine-leaf:leaves=2,spines=1,nics_per_leaf=4");
  rig.inject(
      R"({"kind": "link_degrade", "link": "nic1--leaf0", "rate_fraction": 0.5, "offset_ms": 25})");
  World& world = rig.backend.world();
  // Changes that change nothing, so close together that no step or iteration can stand for another.
  for (Duration time{}; is_interrupted && time < 50ms; time += 5us) world.agenda().at(time, [] {});
  const TrafficSources traffic = rig.traffic(json);
  JobRunner jobs(world, traffic);
  rig.spread = 50ms;
  JobsOutcome outcome{.rtt_ns = median_ns(rig.probe(0, 4, 20'000))};
  for (const Counters& counters : rig.counters())
    outcome.marked_count += static_cast<double>(counters.ecn_marked);
  for (const JobLog& log : jobs.finish({})) {
    double count = 0;
    for (const Iterations& run : log.iterations)
      count += std::clamp(to_ns(50ms - run.start) / to_ns(run.period), 0.0,
                          static_cast<double>(run.count));
    outcome.iteration_counts.push_back(count);
    outcome.logged_counts.push_back(log.iterations.size());
  }
  return outcome;
}

void expect_alike(const JobsOutcome& skipped, const JobsOutcome& full, double tolerance) {
  for (std::size_t job = 0; job < full.iteration_counts.size(); ++job)
    EXPECT_NEAR(skipped.iteration_counts.at(job) / full.iteration_counts[job], 1, tolerance);
  EXPECT_GT(full.marked_count, 0);
  EXPECT_NEAR(skipped.marked_count / full.marked_count, 1, std::max(tolerance, 0.01));
  EXPECT_NEAR(skipped.rtt_ns / full.rtt_ns, 1, std::max(tolerance, 0.01));
}

TEST(JobRunner, ReusesTheStepsAndIterationsOfOneJobExactly) {
  for (const char* json :
       {R"({"pattern": "all-to-all", "bytes": "1MB"})",
        R"({"pattern": "incast", "bytes": "1MB", "interval_ms": 0.4})",
        R"({"pattern": "all-reduce", "algorithm": "ring", "bytes": "8MB", "placement": "spread"})",
        R"([{"pattern": "all-to-all", "bytes": "1MB"}, {"pattern": "pair", "rate_gbps": 50}])"}) {
    SCOPED_TRACE(json);
    const JobsOutcome skipped = run_jobs(json, 0, false);
    const JobsOutcome full = run_jobs(json, 0, true);
    EXPECT_LE(skipped.logged_counts[0], 5U);
    EXPECT_GT(full.logged_counts[0], 20U);
    expect_alike(skipped, full, 1e-6);
  }
}

TEST(JobRunner, ReusesAStretchOfSeveralJobsWithinAFewPercent) {
  const char* json = R"([{"pattern": "all-to-all", "bytes": "100KB"},
                         {"pattern": "incast", "dst": "nic4", "bytes": "200KB", "interval_ms": 0.1}])";
  const JobsOutcome skipped = run_jobs(json, 0.01, false);
  const JobsOutcome full = run_jobs(json, 0, false);
  EXPECT_LT(skipped.logged_counts[1], full.logged_counts[1] / 2);
  expect_alike(skipped, full, 0.02);
}

TEST(JobRunner, ReusesAJobExactlyWhileAnotherWaitsForItsTurn) {
  const char* json = R"([{"pattern": "all-to-all", "bytes": "1MB"},
                         {"pattern": "incast", "dst": "nic4", "bytes": "5MB", "interval_ms": 20}])";
  const JobsOutcome skipped = run_jobs(json, 0, false);
  const JobsOutcome full = run_jobs(json, 0, true);
  EXPECT_LT(skipped.logged_counts[0], full.logged_counts[0] / 2);
  expect_alike(skipped, full, 1e-6);
}

TEST(JobRunner, GoesOnReusingBesideAJobThatIsStuck) {
  Rig rig;
  rig.inject(R"({"kind": "link_down", "link": "nic7--leaf1"})");
  const TrafficSources traffic =
      rig.traffic(R"({"pattern": "incast", "bytes": "1MB", "job_count": 2})");
  JobRunner jobs(rig.backend.world(), traffic);
  rig.backend.wait_until(Instant(1s));
  const std::vector<JobLog> logs = jobs.finish({});
  EXPECT_EQ(logs.at(0).ending, JobLog::Ending::complete);
  EXPECT_EQ(logs.at(1).ending, JobLog::Ending::stalled);
  EXPECT_LE(logs[0].iterations.size(), 3U);
}

}  // namespace
}  // namespace fabricscope::sim_test
