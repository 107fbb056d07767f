#pragma once

#include <cstdint>

#include "analysis/diagnosis/solver/evidence.h"

namespace fabricscope::diagnosing {

/// Rounds, close together, in which a port showed something.
struct Spell {
  Tick first = 0;
  Tick last = 0;
  std::uint32_t round_count = 0;
  /// The sums over those rounds of what it counted, and of that as a rate.
  std::uint64_t count = 0;
  double rate_sum = 0;

  /// Adds a round, which after a longer gap begins a new spell.
  void extend(Tick now, std::uint32_t longest_gap_rounds) {
    if (round_count == 0 || last + longest_gap_rounds < now) *this = {now};
    last = now;
    ++round_count;
  }
};

}  // namespace fabricscope::diagnosing
