#pragma once

#include <set>

#include "sim/world/frame_totals.h"
#include "sim/world/port_counters.h"

namespace fabricscope::frames {

/// All that was counted over some time.
struct Tally {
  FrameTotals totals;
  PortCounters counters;
  std::set<LinkId> congested_links;

  void add(const Tally& other, double factor = 1) {
    totals.add(other.totals, factor);
    for (const auto& [port, counts] : other.counters) counters[port].add(counts, factor);
    congested_links.insert(other.congested_links.begin(), other.congested_links.end());
  }
};

}  // namespace fabricscope::frames
