#pragma once

#include <string>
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
    Attributes attributes;
  };

  Attributes attributes;
  std::vector<Device> devices;
  std::vector<Cable> cables;
};

/// Parses with Graphviz's cgraph, which keeps global state: call it from one thread.
DotGraph parse_dot(const TextFile& file);

}  // namespace fabricscope
