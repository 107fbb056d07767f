#pragma once

#include <algorithm>
#include <cstdint>

#include "model/graph/ids.h"
#include "model/graph/physics.h"
#include "model/probing/probe.h"

namespace fabricscope {

/// One message between two different endpoints.
struct Flow {
  NodeId src = 0;
  NodeId dst = 0;
  std::uint64_t size_bytes = 0;
  /// Its owner's name for it.
  std::uint32_t tag = 0;
  SourcePort sport = first_source_port;
};

/// An empty message still takes one frame of headers, and at least one byte.
inline double wire_bytes_of(const Flow& flow, const Physics& physics) {
  return static_cast<double>(flow.size_bytes > 0 ? physics.wire_bytes(flow.size_bytes)
                                                 : std::max(physics.frame_overhead_bytes, 1U));
}

}  // namespace fabricscope
