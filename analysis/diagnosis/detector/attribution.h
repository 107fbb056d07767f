#pragma once

#include "analysis/diagnosis/detector/counter_history.h"
#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

/// Gives a verdict its kind and its evidence, from the counters and the shape of the symptom. One
/// that they pin on an endpoint or its host comes to name that node instead of its link.
void attribute(Verdict& verdict, const Topology& topology, const CounterHistory& history, Tick now);

/// The most times that an endpoint at one of the verdict's links saw it go down since a tick.
std::uint64_t link_down_count(const Verdict& verdict, const Topology& topology,
                              const CounterHistory& history, Tick since, Tick now);

}  // namespace fabricscope::diagnosing
