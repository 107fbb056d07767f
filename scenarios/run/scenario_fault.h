#pragma once

#include "model/io/json_reader.h"
#include "sim/faults/fault.h"

namespace fabricscope {

inline constexpr FaultKey offset_key{"offset_ms", 0, 3.6e6, 0};

/// A fault whose times are in rounds.
struct ScenarioFault {
  /// Its own times are not set.
  Fault fault;
  std::uint32_t from_round = 0;
  /// The first round without the fault, as given.
  std::optional<std::uint32_t> until_round;
  /// How long after the start of from_round it begins.
  Duration offset{};

  /// The first round without the fault, if there is one.
  std::optional<std::uint32_t> end_round() const {
    return !until_round && fault.kind->lasts_one_round ? from_round + 1 : until_round;
  }
  /// With times that count from round 0.
  Fault timed(Duration round) const;
};

/// Throws InputError.
ScenarioFault read_scenario_fault(const JsonValue& json, const Topology& topology);

}  // namespace fabricscope
