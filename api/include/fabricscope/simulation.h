#pragma once

#include <fabricscope/fabricscope.h>

#pragma GCC visibility push(default)

namespace fabricscope::v1 {

/// As the options of `fabricscope traffic` with the same names.
struct TrafficOptions {
  std::string model = "flow";
  /// A preset or a file. Empty: the fabric's own.
  std::string transport;
  std::string library = "ideal";
  std::optional<std::uint32_t> qp_count;
  std::string placement = "linear";
  std::optional<std::uint32_t> rank_count;
  /// The ends of a pair, a broadcast or an incast.
  std::optional<std::string> src;
  std::optional<std::string> dst;
  /// Links or nodes that are down from the start.
  std::vector<std::string> failed;
  std::uint64_t seed = 1;
};

/// All times are simulated.
struct Timing {
  /// Absent where some flow never finishes.
  std::optional<double> completion_ns;
  /// No sharing of these routes could end sooner.
  std::optional<double> bound_ns;
  /// The link that is busy for longest.
  std::string bottleneck;
  /// What the result rests on that the model leaves out.
  std::vector<std::string> warnings;
  /// What `fabricscope traffic --json` prints.
  std::string json;
};

/// A pattern such as `all-reduce`, with the size of each flow or of a collective's whole buffer.
Timing time_pattern(const Fabric& fabric, const std::string& pattern, std::uint64_t size_bytes,
                    const TrafficOptions& options = {});
/// Any file that `--workload` takes.
Timing time_workload(const Fabric& fabric, const std::string& file,
                     const TrafficOptions& options = {});
/// Any file that `--flows` takes.
Timing time_flows(const Fabric& fabric, const std::string& file,
                  const TrafficOptions& options = {});

struct JobResult {
  std::string name;
  /// An iteration's time under the faults, over its time without. Absent where the job stalled.
  std::optional<double> slowdown;
};

struct ScenarioResult {
  Diagnosis diagnosis;
  /// Of the findings, against the injected faults.
  double precision = 0;
  double recall = 0;
  std::vector<JobResult> jobs;
  std::vector<std::string> warnings;
};

/// Simulates a scenario file as `fabricscope run` does. Each setting is a `KEY=VALUE` of `--set`.
ScenarioResult run_scenario(const std::string& file, const std::vector<std::string>& settings = {});

}  // namespace fabricscope::v1

#pragma GCC visibility pop
