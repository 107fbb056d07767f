#pragma once

#include <set>
#include <span>

#include "analysis/diagnosis/causes/counter_history.h"
#include "analysis/diagnosis/causes/queue_verdicts.h"
#include "analysis/diagnosis/detector/delay_detector.h"

namespace fabricscope::diagnosing {

/// What the last round left behind, beside its verdicts.
struct Leftovers {
  const Context& context;
  const Evidence& losses;
  const DelayDetector& delay;
  const CounterHistory& counters;
  const QueueSieve& queues;
  /// Those whose delay was put down to pauses from elsewhere.
  std::span<const LinkId> held_links;
  /// The endpoints whose agents have been held up so long that probes were void.
  const std::set<NodeId>& stalls;
};

/// Adds `unwatched` and the notes on it to a diagnosis that has its findings and its estimates, and
/// notes on what is odd but no fault.
void add_caveats(const Leftovers& leftovers, Diagnosis& diagnosis);

}  // namespace fabricscope::diagnosing
