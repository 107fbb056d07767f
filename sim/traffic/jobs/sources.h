#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/io/json_reader.h"
#include "model/routing/path_space.h"
#include "sim/engine/never.h"
#include "sim/traffic/library/library.h"
#include "sim/traffic/program.h"

namespace fabricscope {

/// A program that runs over and over. Each run is an iteration.
struct Job {
  std::string name;
  TrafficProgram program;
  /// An iteration starts this often, unless one is still running. Absent: back to back.
  std::optional<Duration> interval;
  /// No iteration starts outside these times.
  Duration start{};
  Duration end = never;
  /// Whether all groups of a phase wait for each other, as they do in a large program.
  bool in_lockstep = false;
};

/// The traffic of a scenario, which runs beside its probes. Times count from round 0.
struct TrafficSources {
  struct Load {
    SteadyLoad load;
    Duration start{};
    Duration end = never;
  };

  std::vector<Job> jobs;
  std::vector<Load> loads;
};

/// Reads a scenario's `traffic`: one object, or a list of them. Throws InputError.
TrafficSources read_traffic_sources(const JsonValue& json, const Fabric& fabric, std::uint64_t seed,
                                    Duration round, const Library& library = {});

}  // namespace fabricscope
