#pragma once

#include <string>
#include <vector>

#include "model/io/json_reader.h"
#include "sim/faults/fault.h"

namespace fabricscope {

/// A fault during traffic, which has no rounds. One from time 0 is known to the routes already.
struct TimedFault {
  Fault fault;
  Duration start{};
  std::optional<Duration> end;
};

/// Reads a list of faults with `start_ns` and `end_ns`, or an object with such a list under
/// `faults`. Throws InputError, also for kinds that mean nothing to flows.
std::vector<TimedFault> read_timed_faults(const JsonValue& json, const Topology& topology);

/// The link or the node of this name, down from the start. Throws InputError.
TimedFault failure_of(const std::string& name, const Topology& topology);

/// The links that are down from the start, ascending.
std::vector<LinkId> failed_from_start(std::span<const TimedFault> faults, const Topology& topology);

}  // namespace fabricscope
