#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/traffic/input/flow_file.h"
#include "sim/traffic/library/scheduler.h"
#include "sim/traffic/program.h"

namespace fabricscope {

inline constexpr std::uint32_t max_job_count = 256;

/// Traffic as a user asks for it, on the command line or in a scenario: a pattern, a file of flows
/// or workloads.
struct TrafficRequest {
  std::optional<Pattern> pattern;
  std::optional<std::uint64_t> size_bytes;
  std::optional<Algorithm> algorithm;
  /// Endpoint names or ranks.
  std::optional<std::string> src;
  std::optional<std::string> dst;
  std::optional<std::string> flows_file;
  std::optional<StartUnit> start_unit;
  /// Each is a job, on the ranks after those of the one before.
  std::vector<std::string> workload_files;

  std::string placement = "linear";
  std::optional<std::uint32_t> rank_count;
  /// Cuts the ranks into this many equal jobs, which all run the pattern or the workloads.
  std::uint32_t job_count = 1;
  std::uint64_t seed = 1;
  /// What stands before the name of a setting in messages: `--` on the command line.
  std::string key_prefix;
};

/// A program for each job. Throws InputError, also for a setting that would have no effect.
std::vector<TrafficProgram> build_jobs(const TrafficRequest& request,
                                       OperationScheduler& scheduler);
/// The same jobs as one program, in which they start together.
TrafficProgram build_program(const TrafficRequest& request, OperationScheduler& scheduler);

}  // namespace fabricscope
