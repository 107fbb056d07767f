#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/io/json_writer.h"
#include "sim/traffic/jobs/job_runner.h"

namespace fabricscope {

/// What a run's faults cost one job.
struct JobCost {
  std::string name;
  std::uint32_t rank_count = 0;
  std::string library;
  /// Means over the time in which faults were in force, or over all where the job met none. Absent
  /// where its last iteration did not end, or it never began.
  std::optional<Duration> iteration;
  std::optional<Duration> healthy_iteration;
  /// Over the whole run.
  std::optional<Duration> longest_iteration;
  std::int64_t iteration_count = 0;
  std::int64_t healthy_iteration_count = 0;
  bool has_met_faults = false;
  JobLog::Ending ending = JobLog::Ending::complete;

  std::optional<double> slowdown() const;
};

/// `healthy` is the log of the same job without the faults. The run lasted until `end`.
JobCost job_cost(const Job& job, const JobLog& log, const JobLog& healthy,
                 std::span<const Fault> faults, Duration end);

void write_job_costs(JsonWriter& json, std::span<const JobCost> costs);
/// For people: a table. Empty where there are no jobs.
std::string describe(std::span<const JobCost> costs);

}  // namespace fabricscope
