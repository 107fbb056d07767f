#pragma once

#include <string>

#include "model/io/json_writer.h"
#include "sim/traffic/simulation.h"

namespace fabricscope {

/// A result with what it is a result of.
struct TrafficReport {
  const Topology& topology;
  const TrafficProgram& program;
  const TrafficResult& result;

  /// Those of a program that runs one pattern, for each of its jobs, once it has finished.
  std::optional<Bandwidths> bandwidths() const;
  /// Empty unless it is one collective. Jobs may differ, and the first one's is given.
  std::string_view algorithm() const;
  /// Empty where the library has none.
  std::string_view protocol() const;
  /// With its QPs, where there are several.
  std::string library() const;
  /// The times under the hash seeds that were tried; empty where that was one.
  std::string seed_range() const;
  /// Empty where nothing was carried.
  std::string bottleneck() const;
  /// Whether the program is a pattern, and not a workload or a list of flows.
  bool is_pattern = false;
};

void write_traffic_members(JsonWriter& json, const TrafficReport& report);
void write_phases(JsonWriter& json, const TrafficReport& report);
std::string traffic_text(const TrafficReport& report);
/// One sentence: how many flows did not finish, and why the first did not.
std::string unfinished_summary(const TrafficReport& report);
/// The table of `--flows-out`.
std::string flow_records_csv(const TrafficReport& report);

}  // namespace fabricscope
