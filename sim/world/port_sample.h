#pragma once

#include <cstdint>
#include <vector>

#include "model/basics/units.h"
#include "model/graph/ids.h"

namespace fabricscope {

/// Links whose two sending ends are to be followed over time. Nothing is skipped while there are
/// any.
struct LinkTracing {
  std::vector<LinkId> links;
  Duration interval = std::chrono::microseconds(10);
};

/// The sending end of a link direction, over the interval that ends at `time`.
struct PortSample {
  Duration time{};
  ArcId arc = 0;
  /// At the end.
  std::uint64_t queued_bytes = 0;
  /// What came to leave by it, and what left.
  double offered_gbps = 0;
  double sent_gbps = 0;
  double paused_fraction = 0;
  std::uint64_t pause_count = 0;
  std::uint64_t marked_count = 0;
};

}  // namespace fabricscope
