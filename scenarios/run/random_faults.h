#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/io/json_reader.h"
#include "scenarios/run/scenario_fault.h"

namespace fabricscope {

/// One entry of a scenario's `random_faults`: faults whose places and sizes each seed draws anew.
struct RandomFaults {
  /// For messages.
  std::string place;
  std::uint32_t count = 1;
  std::vector<const FaultKind*> kinds;
  /// Only links of this role, where it is set.
  std::string role;
  bool one_directional = false;
  bool log_uniform = true;
  /// The lowest and the highest value of each key that was given.
  std::map<std::string_view, std::pair<double, double>> ranges;
  std::uint32_t earliest_round = 0;
  std::uint32_t latest_round = 0;
  std::optional<std::uint32_t> round_count;
};

/// Takes one entry or a list of them. Throws InputError.
std::vector<RandomFaults> read_random_faults(const JsonValue& json, const Topology& topology);

/// Appends the drawn faults, each in a place that `is_possible` accepts and that has no other fault
/// at the same time. Throws InputError where there are too few such places.
void draw_faults(std::span<const RandomFaults> entries, const Topology& topology,
                 std::uint64_t seed, const std::function<bool(const Fault&)>& is_possible,
                 std::vector<ScenarioFault>& faults);

}  // namespace fabricscope
