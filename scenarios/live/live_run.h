#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/history/history.h"
#include "model/io/recording.h"
#include "scenarios/run/scenario.h"

namespace fabricscope {

struct LiveOptions {
  std::string cluster_file;
  /// `verbs` or `udp`. Empty: as the cluster file says.
  std::string backend;
  std::optional<std::string> lldp_folder;
  /// The link to concentrate on.
  std::optional<std::string> link;
  /// The folder for the results.
  std::optional<std::string> output;

  bool forever = false;
  /// A run resumes from a history that has rounds. Endless runs default to one in `output`.
  std::optional<std::string> history_file;
  Retention retention;
  /// Where Prometheus may scrape.
  std::optional<std::string> metrics_address;
  /// The Prometheus server that has the switches' counters, and the file of its queries.
  std::optional<std::string> switch_counters_url;
  std::optional<std::string> switch_queries_file;
  /// The workload whose slowdown findings state.
  std::optional<std::string> workload;
  /// Takes a line of JSON whenever a finding opens, changes or clears.
  std::function<void(std::string_view)> on_finding;
};

struct LiveResult {
  Diagnosis diagnosis;
  std::optional<LinkId> focus;
  /// Some NIC or link that the run was meant to probe, it did not.
  bool is_blind = false;
  /// The recording and run.json, for the caller to write. Empty without `output`.
  RunResultFiles files;
};

/// Discovers a cluster, unless the history knows it, then plans and probes until the scenario's
/// rounds are done or SIGINT or SIGTERM comes. A fabric in the scenario is the cabling to expect.
LiveResult run_live(Scenario scenario, const LiveOptions& options);

}  // namespace fabricscope
