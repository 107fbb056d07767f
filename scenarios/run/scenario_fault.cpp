#include "scenarios/run/scenario_fault.h"

#include <fmt/core.h>

#include "sim/faults/fault_file.h"

namespace fabricscope {

Fault ScenarioFault::timed(Duration round) const {
  Fault result = fault;
  result.round = round;
  result.start = later_by(offset, round, from_round);
  if (const auto until = end_round()) result.end = later_by({}, round, *until);
  return result;
}

ScenarioFault read_scenario_fault(const JsonValue& json, const Topology& topology) {
  ScenarioFault result{read_fault(json, topology, {"from_round", "until_round", offset_key.name})};
  if (const auto offset = json.find(offset_key.name))
    result.offset = from_ns(read_fault_value(*offset, offset_key) * 1e6);
  if (const auto from = json.find("from_round"))
    result.from_round = from->count(0, max_round_count);
  if (const auto until = json.find("until_round")) {
    result.until_round = until->count(0, max_round_count);
    if (result.until_round <= result.from_round)
      until->fail(fmt::format(
          "must be after from_round, which is {}: it is the first round without the fault",
          result.from_round));
  }
  return result;
}

}  // namespace fabricscope
