#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diagnosis/monitor.h"
#include "analysis/planning/planner.h"
#include "model/io/json_reader.h"
#include "scenarios/run/random_faults.h"
#include "sim/backend/sim_options.h"
#include "sim/traffic/library/library.h"

namespace fabricscope {

enum class ScenarioTarget { simulator, cluster };

/// A validated scenario file; docs/scenarios.md lists its keys.
struct Scenario {
  std::string file_name;
  std::string description;
  /// For the simulator it has an address on every link end. For a cluster it is as the file gives
  /// it, and its topology is null where the file names none.
  Fabric fabric;
  std::optional<std::string> plan_file;
  PlanOptions planning;
  MonitorOptions monitor;
  SimOptions simulator;
  std::vector<ScenarioFault> faults;
  std::vector<RandomFaults> random_faults;
  /// Valid, but left as written, because each seed draws its own flows from it.
  std::optional<JsonValue> traffic;
  /// For the traffic that names none of its own.
  Library library;

  void set_seed(std::uint64_t seed) { monitor.seed = simulator.seed = seed; }
};

/// Throws InputError. For a cluster that includes faults and all else that only a simulator obeys.
Scenario read_scenario(const JsonValue& json, ScenarioTarget target = ScenarioTarget::simulator);

}  // namespace fabricscope
