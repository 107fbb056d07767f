#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/frame/reel.h"

namespace fabricscope::frames {

/// A sentence for each thing that the frames have met and that a reader of the result must know.
std::vector<std::string> caveats_of(const FabricState& state, const Network& network,
                                    const Reel& reel, std::span<const StalledFlow> failed);

}  // namespace fabricscope::frames
