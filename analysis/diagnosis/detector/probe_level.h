#pragma once

#include <algorithm>

#include "model/probing/plan.h"
#include "model/probing/probe.h"

namespace fabricscope::diagnosing {

/// The packets that a result's times are of: with two sizes, those of the usual one.
inline double timed_count(const ProbeResult& result) {
  return result.contrast ? result.answered() / 2.0 : result.answered();
}

/// The time by which a probe is judged. One slow path in eight moves the mean and not the median.
/// The mean is taken without the slowest packet, which is the one that met a host's stall.
inline double level_ns(const PlannedProbe& probe, const ProbeResult& result) {
  const double p50_ns = to_ns(result.rtt_p50.value_or(Duration::zero()));
  if (probe.footprint == Footprint::pinned || !result.rtt_mean) return p50_ns;
  const double count = timed_count(result);
  if (!result.rtt_p99 || count < 4) return to_ns(*result.rtt_mean);
  return std::max(p50_ns, (count * to_ns(*result.rtt_mean) - to_ns(*result.rtt_p99)) / (count - 1));
}

}  // namespace fabricscope::diagnosing
