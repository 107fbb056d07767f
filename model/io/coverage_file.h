#pragma once

#include <span>
#include <vector>

#include "model/graph/topology.h"
#include "model/io/json_reader.h"
#include "model/io/json_writer.h"
#include "model/probing/coverage.h"

namespace fabricscope {

/// The `coverage` object of a plan file and of coverage.json.
void write_coverage(JsonWriter& json, const Topology& topology, const Coverage& coverage);
Coverage read_coverage(const JsonValue& json, const Topology& topology);

/// The `comparison` array of coverage.json.
void write_comparison(JsonWriter& json, std::span<const PlanComparison> rows);
std::vector<PlanComparison> read_comparison(const JsonValue& json);

}  // namespace fabricscope
