#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/probing/plan.h"
#include "model/probing/probe.h"

namespace fabricscope {

/// One row of counters.csv: what one port of an endpoint or a switch counted during a round.
struct CounterRecord {
  std::uint32_t round = 0;
  NodeId endpoint = 0;
  /// As in Link::a_port. May be empty where the endpoint has one port.
  std::string port;
  Counters counters;
  /// What the port runs at, and 0 while it is down. It holds until the next row that has one.
  std::optional<double> rate_gbps;
  /// The frames that arrived, against which errors are judged.
  std::optional<std::uint64_t> received_count;
  PortLoad load;
};

/// What one round adds to plan.json, measurements.csv and counters.csv.
struct RoundRecord {
  std::uint32_t round = 0;
  /// The probes that no earlier round had, by ascending id. The first round has the whole plan.
  std::vector<PlannedProbe> probes;
  /// A follow-up probe may have several rows.
  std::vector<Measurement> measurements;
  std::vector<CounterRecord> counters;
};

/// Earlier rounds, from which a run goes on.
struct StoredRounds {
  /// Every probe that the rounds measured.
  Plan plan;
  /// Ascending. The first holds all of the plan's probes.
  std::vector<RoundRecord> rounds;
  /// Above every id ever given, so that none gets a second meaning.
  ProbeId next_probe_id = 0;
};

}  // namespace fabricscope
