#pragma once

#include "analysis/diagnosis/causes/counter_history.h"
#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

/// Gives a verdict of the probes its kind, how certain that is, and its evidence, from the counters
/// and the shape of the symptom. Counters may pick one link from its group. One that they pin on an
/// endpoint or its host comes to name that node instead of its link.
void attribute(Verdict& verdict, const Context& context, const CounterHistory& history, Tick now);

/// The most times that a port at one of the verdict's links saw it go down since a tick.
std::uint64_t link_down_count(const Verdict& verdict, const Topology& topology,
                              const CounterHistory& history, Tick since, Tick now);

}  // namespace fabricscope::diagnosing
