#pragma once

#include <initializer_list>

#include "model/io/json_reader.h"
#include "sim/faults/fault.h"

namespace fabricscope {

inline constexpr std::uint32_t max_round_count = 1'000'000;

FaultKind read_fault_kind(const JsonValue& json);

/// Reads one fault. `timing_keys` are the keys that may say when it acts; any but `from_round`,
/// `until_round` and `offset_ms` are left for the caller to read. Throws InputError.
Fault read_fault(const JsonValue& json, const Topology& topology,
                 std::initializer_list<std::string_view> timing_keys = {"from_round", "until_round",
                                                                        "offset_ms"});

}  // namespace fabricscope
