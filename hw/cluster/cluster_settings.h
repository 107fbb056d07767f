#pragma once

#include "hw/cluster/cluster.h"
#include "model/io/json_reader.h"

namespace fabricscope::hw {

/// Reads all of a cluster file but its hosts.
void read_cluster_settings(const JsonValue& root, Cluster& cluster);

/// Resolves `~/`, and a relative path against the folder of the value's file.
std::string local_path_of(const JsonValue& value);

}  // namespace fabricscope::hw
