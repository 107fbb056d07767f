#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"
#include "model/io/files.h"

namespace fabricscope {

/// A DOT file as plain data, in the order of the file. Empty attributes are left out.
struct DotGraph {
  struct Device {
    std::string name;
    Attributes attributes;
  };
  struct Cable {
    NodeId tail = 0;
    NodeId head = 0;
    std::string tail_port;
    std::string head_port;
    Attributes attributes;
  };

  Attributes attributes;
  std::vector<Device> devices;
  std::vector<Cable> cables;
  /// Graphviz keeps one edge between two nodes of a `strict` graph. All are listed here.
  bool is_strict = false;

  /// Whether `topo export` wrote it. Its nodes are then endpoints and switches as they stand.
  bool is_export() const { return attributes.contains("family"); }
};

/// Empty if there is none.
std::string_view dot_attribute(const Attributes& attributes, std::string_view key);

/// Parses with Graphviz's cgraph, which keeps global state: call it from one thread.
DotGraph parse_dot(const TextFile& file);

}  // namespace fabricscope
