#pragma once

#include <cmath>
#include <numeric>
#include <span>

#include "model/basics/quantile.h"
#include "model/probing/probe.h"

namespace fabricscope {

/// Sets a result's times from those of its packets, of which there must be some, in whole
/// nanoseconds like a NIC's timestamps. Reorders them.
inline void summarise_times(std::span<double> times_ns, ProbeResult& result) {
  const auto whole = [](double ns) { return from_ns(std::round(ns)); };
  const std::uint64_t count = times_ns.size();
  result.rtt_mean =
      whole(std::accumulate(times_ns.begin(), times_ns.end(), 0.0) / static_cast<double>(count));
  // Each step leaves the lower ranks at the front, so the next looks only at those.
  const auto step_down = [&](std::uint64_t rank) {
    const double ns = value_at_rank(times_ns, rank);
    times_ns = times_ns.first(rank);
    return whole(ns);
  };
  result.rtt_p99 = step_down(nearest_rank(count, 0.99));
  result.rtt_p90 = step_down(nearest_rank(count, 0.9));
  result.rtt_p50 = step_down(nearest_rank(count, 0.5));
  result.rtt_min = whole(std::ranges::min(times_ns));
}

}  // namespace fabricscope
