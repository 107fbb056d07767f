#pragma once

#include <span>

#include "model/io/json_writer.h"
#include "scenarios/compare/study.h"

namespace fabricscope {

/// The bytes a pair with which all-to-all runs in both network models: those that the study gives,
/// or else as many as frames play in seconds. Nothing where there is no check.
std::optional<std::uint64_t> model_check_bytes(const Study& study, std::span<const Fabric> fabrics);

/// Writes an endpoint's all-to-all rate in each model. What does not finish is null, with a note.
void write_model_check(JsonWriter& json, const Fabric& fabric, const Study& study,
                       std::uint64_t size_bytes, std::vector<std::string>& notes);

}  // namespace fabricscope
