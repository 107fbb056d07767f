#pragma once

#include <string>

#include "topologies/sg2262/cle_paths.h"

namespace fabricscope::sg2262 {

/// One chip's ports, registers, table and aggregation groups.
std::string cle_text(const ClePaths& paths, NodeId chip);
std::string cle_json(const ClePaths& paths, NodeId chip);

/// Why a chip or a switch forwards a frame for `dst` as it does.
std::string forwarding_reason(const ClePaths& paths, Place at, NodeId dst, PlaneId plane);

}  // namespace fabricscope::sg2262
