#pragma once

#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "model/basics/quantile.h"
#include "model/probing/probe.h"

namespace fabricscope {

/// As value_at_rank, in half its time on a train: a processor cannot predict how random times
/// compare, so the first steps partition without a branch.
inline double time_at_rank(std::span<double> times_ns, std::uint64_t rank) {
  constexpr int most_step_count = 12;
  for (int step = 0; step < most_step_count && times_ns.size() > 1; ++step) {
    const double pivot_ns = std::exchange(times_ns[times_ns.size() / 2], times_ns.back());
    std::size_t lower_count = 0;
    for (double& time_ns : times_ns.first(times_ns.size() - 1)) {
      const bool is_lower = time_ns < pivot_ns;
      std::swap(time_ns, times_ns[lower_count]);
      lower_count += is_lower ? 1 : 0;
    }
    times_ns.back() = times_ns[lower_count];
    times_ns[lower_count] = pivot_ns;
    if (rank == lower_count + 1) return pivot_ns;
    times_ns =
        rank <= lower_count ? times_ns.first(lower_count) : times_ns.subspan(lower_count + 1);
    if (rank > lower_count) rank -= lower_count + 1;
  }
  return value_at_rank(times_ns, rank);
}

/// Sets a result's times from those of its packets, of which there must be some, in whole
/// nanoseconds like a NIC's timestamps. Reorders them.
inline void summarise_times(std::span<double> times_ns, ProbeResult& result) {
  const auto whole = [](double ns) { return from_ns(std::round(ns)); };
  const std::uint64_t count = times_ns.size();
  result.rtt_mean =
      whole(std::accumulate(times_ns.begin(), times_ns.end(), 0.0) / static_cast<double>(count));
  result.rtt_min = whole(std::ranges::min(times_ns));
  // Each step leaves the higher ranks at the back, so the next looks only at those.
  std::uint64_t passed_count = 0;
  const auto step_up = [&](double fraction) {
    const std::uint64_t rank = nearest_rank(count, fraction);
    const double ns = time_at_rank(times_ns.subspan(passed_count), rank - passed_count);
    passed_count = rank - 1;
    return whole(ns);
  };
  result.rtt_p50 = step_up(0.5);
  result.rtt_p90 = step_up(0.9);
  result.rtt_p99 = step_up(0.99);
}

}  // namespace fabricscope
