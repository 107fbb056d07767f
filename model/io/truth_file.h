#pragma once

#include <string>

#include "model/io/json_reader.h"
#include "model/io/json_writer.h"
#include "model/probing/truth.h"

namespace fabricscope {

/// Writes a fault's members into an open object.
void write_true_fault_members(JsonWriter& json, const TrueFault& fault);
std::string truth_json(const Truth& truth);

/// Needs only `kind`, and `link` or `node`.
TrueFault read_true_fault(const JsonValue& json);
/// Needs only `faults`.
Truth read_truth(const JsonValue& json);

}  // namespace fabricscope
