#pragma once

#include <string>

#include "model/graph/topology.h"
#include "model/io/json_reader.h"
#include "model/io/json_writer.h"
#include "model/io/run_id.h"
#include "model/probing/coverage.h"

namespace fabricscope::report {

/// `spine-leaf, 128 endpoints, 160 links`.
std::string describe_size(const Topology& topology);

/// The member `fabric`.
void write_fabric_data(JsonWriter& json, const Topology& topology);

/// The member `coverage`: what the probes prove of each link.
void write_link_coverage(JsonWriter& json, const Topology& topology, const Coverage& coverage);

/// The member `utilization`, where `results` lists a `link_utilization`. Throws InputError unless
/// that has a number for each link.
void write_utilization(JsonWriter& json, const Topology& topology, const JsonValue& results);

/// Both members, from a file with a `topology` and its `link_utilization`. Returns the topology.
Topology write_loaded_fabric(JsonWriter& json, const std::string& path, SameRun& same_run);

}  // namespace fabricscope::report
