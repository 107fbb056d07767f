#pragma once

#include <string>

#include "model/io/json_reader.h"
#include "model/io/json_writer.h"
#include "model/probing/diagnosis.h"

namespace fabricscope {

/// Writes a finding's members into an open object.
void write_finding_members(JsonWriter& json, const Finding& finding);
/// Writes a diagnosis's members, `format` first, into an open object, which may take more.
void write_diagnosis_members(JsonWriter& json, const Diagnosis& diagnosis);
std::string diagnosis_json(const Diagnosis& diagnosis);

/// Needs only `kind`, and `links` or `node`.
Finding read_finding(const JsonValue& json);
/// Needs only `findings`, so that other solvers can write it.
Diagnosis read_diagnosis(const JsonValue& json);

}  // namespace fabricscope
