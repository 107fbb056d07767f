#pragma once

#include <cstdint>
#include <functional>

#include "analysis/planning/probe_space.h"

namespace fabricscope::planning {

/// Something that a plan should achieve, put as weights on arcs: a probe brings it nearer exactly
/// if its arcs' weights, each times its chance, do not add up to zero.
struct Goal {
  /// Of a usable arc. Weights are random, so that they do not cancel by chance.
  std::function<Residue(ArcId)> weight;
  /// Adds the probe if it helps and there is room, after which the weights differ. While `strain`
  /// is low it may also turn down a probe that would do, in the hope of a better one.
  std::function<bool(RoundTrip trip, std::uint32_t strain)> offer;
  /// Whether no probe at all can be added.
  std::function<bool()> is_full;
};

/// From this strain on, every probe that helps must be taken.
inline constexpr std::uint32_t full_strain = 4;

/// Offers probes until it is proved that every routable one weighs zero or has been refused.
///
/// The proof is immediate if all weights are zero. Otherwise it follows the routes to every
/// destination, at first only along links that have weight. If each unbroken run of such links
/// weighs zero, so does each probe. Failing that it follows all routes, without listing paths.
void add_missing_probes(const ProbeSpace& space, const Goal& goal, std::uint64_t seed);

}  // namespace fabricscope::planning
