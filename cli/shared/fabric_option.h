#pragma once

#include "cli/framework/command.h"
#include "topologies/load.h"

namespace fabricscope {

/// Adds the FABRIC argument and `--hccl-topo`. Returns the former.
inline Option add_fabric_option(Command& command, FabricSource& source) {
  command.text("--hccl-topo", source.hccl_topo, "The topology file of an HCCL rank table")
      .shown_as("FILE");
  return command.text("FABRIC", source.fabric, "A spec such as torus:dims=4x4x4, or a file");
}

}  // namespace fabricscope
