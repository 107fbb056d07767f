#pragma once

#include <string>
#include <vector>

#include "model/graph/topology.h"
#include "model/io/json_reader.h"
#include "model/io/json_writer.h"

namespace fabricscope {

/// Reads a `fabricscope.topology` object: a whole file, or the one inside a plan.
Topology read_topology(const JsonValue& json);
/// Writes the object that read_topology reads back without loss.
void write_topology(JsonWriter& json, const Topology& topology);
std::string topology_json(const Topology& topology);

std::vector<std::string> link_names(const Topology& topology, const Path& path);

}  // namespace fabricscope
