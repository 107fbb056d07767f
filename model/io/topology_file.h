#pragma once

#include <string>
#include <vector>

#include "model/graph/topology.h"
#include "model/io/json_reader.h"
#include "model/io/json_writer.h"

namespace fabricscope {

/// Reads a `fabricscope.topology` object: a whole file, or the one inside a plan.
Topology read_topology(const JsonValue& json);
/// These read item by item, so that a large file never becomes a tree.
Topology read_topology_file(const TextFile& file);
Topology read_topology_of_plan(const TextFile& file);

/// The parts of that object, for formats that borrow its keys. A link's ends are not read.
TopologyData read_fabric_settings(const JsonValue& json);
Node read_node(const JsonValue& json);
Link read_link_values(const JsonValue& json);

/// Writes the object that read_topology reads back without loss.
void write_topology(JsonWriter& json, const Topology& topology);
std::string topology_json(const Topology& topology);

std::vector<std::string> link_names(const Topology& topology, const Path& path);
/// The names joined by `;`, for a table's cell. In a name, `;` becomes `%3B` and `%` becomes `%25`.
std::string path_text(const Topology& topology, const Path& path);

}  // namespace fabricscope
