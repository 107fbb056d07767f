#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/routing/router.h"

namespace fabricscope {

struct FrameHop {
  ArcId arc = 0;
  /// Why the arc's tail sends the frame there.
  std::string reason;
};

struct FrameWalk {
  /// A frame that is lost on a failed link ends with that link.
  std::vector<FrameHop> hops;
  /// Why the frame does not arrive.
  std::optional<std::string> loss;
};

/// Follows one frame, hashed as the simulator's router would with this seed. The fabric's routes
/// have converged with these links failed.
FrameWalk walk_frame(const Fabric& fabric, std::span<const LinkId> failed, const FlowKey& frame,
                     std::uint64_t seed);

}  // namespace fabricscope
