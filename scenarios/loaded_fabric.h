#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/io/topology_file.h"
#include "topologies/routing/partitions.h"

namespace fabricscope {

/// The file from which a report draws a fabric with the load of each link, which may be unknown.
inline std::string loaded_fabric_json(std::string_view format, const Topology& topology,
                                      const std::vector<double>& utilization) {
  // A HammingMesh is drawn with a switch for each row and column.
  const std::optional<Topology> split = routing::split_partitions(topology);
  return json_object([&](JsonWriter& json) {
    json.format(format);
    json.field("link_utilization", utilization);
    write_topology(json.key("topology"), split ? *split : topology);
  });
}

}  // namespace fabricscope
