#pragma once

#include <initializer_list>

#include "model/io/json_reader.h"
#include "sim/faults/fault.h"

namespace fabricscope {

const FaultKind& read_fault_kind(const JsonValue& json);

/// Throws InputError for a value out of range, and for a count that is not whole.
double read_fault_value(const JsonValue& json, const FaultKey& key);

/// Reads what a fault is and where it sits. `timing_keys` are those that say when it acts, and are
/// left for the caller to read. Throws InputError.
Fault read_fault(const JsonValue& json, const Topology& topology,
                 std::initializer_list<std::string_view> timing_keys);

/// Reads a list of faults with `start_ns` and `end_ns`, or an object with such a list under
/// `faults`. Throws InputError.
std::vector<Fault> read_timed_faults(const JsonValue& json, const Topology& topology);

/// The link or the node of this name, down from the start. Throws InputError.
Fault failure_of(const std::string& name, const Topology& topology);

}  // namespace fabricscope
