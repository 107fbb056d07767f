#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/basics/random.h"
#include "model/graph/topology.h"

namespace fabricscope::sharing {

/// What routes need to know of a link direction.
struct ArcFacts {
  double ns_per_byte = 0;
  /// With that of forwarding at its far end.
  double latency_ns = 0;
  /// Equal for arcs of equal rate and latency.
  std::uint64_t kind = 0;
  /// Bits that the user of routes gives to arcs, to learn which of them a route crosses.
  std::uint64_t marks = 0;
};

/// A summary of all the ways from some node to a destination.
struct WaySummary {
  /// Equal where the ways branch alike over arcs of equal kinds.
  std::uint64_t shape = 0;
  std::uint64_t marks = 0;
  /// The largest sums over any one way.
  double latency_ns = 0;
  double ns_per_byte = 0;
  std::uint32_t hop_count = 0;
  bool is_single_path = true;

  /// Adds one more way: over an arc, and on from its far end.
  void branch(const ArcFacts& arc, const WaySummary& rest) {
    shape = mix(shape + arc.kind + 3 * rest.shape);
    marks |= arc.marks | rest.marks;
    latency_ns = std::max(latency_ns, arc.latency_ns + rest.latency_ns);
    ns_per_byte = std::max(ns_per_byte, arc.ns_per_byte + rest.ns_per_byte);
    hop_count = std::max(hop_count, rest.hop_count + 1);
    is_single_path = is_single_path && rest.is_single_path;
  }
};

}  // namespace fabricscope::sharing
