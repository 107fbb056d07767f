#pragma once

#include <vector>

#include "analysis/discovery/hop_graph.h"

namespace fabricscope::discovery {

/// How many flows must have chosen among `seen_count` equally likely next hops before the chance of
/// one more, unseen, is below `risk`. This is the bound of the Multipath Detection Algorithm.
std::uint32_t flows_to_rule_out(std::uint32_t seen_count, double risk);

/// Asks for more flows like one that was traced.
struct FlowDemand {
  Alias src = none;
  Alias dst = none;
  /// Otherwise any endpoint on the same switches will do.
  bool needs_src = true;
  bool needs_dst = true;
  double flow_count = 0;
  /// So many flows in all should have been enough: give up there.
  double flow_limit = 0;
  /// Whether the confidence rule fails if this demand is given up.
  bool is_binding = false;
};

/// What is left to trace until every choice of next hops has been ruled complete, and every cable
/// has been looked for in both directions. `groups` gives the same number to the interfaces that
/// hang on the same switches.
std::vector<FlowDemand> open_demands(const Survey& survey, const NodePartition& nodes,
                                     const HopGraph& graph, std::span<const Alias> groups,
                                     double risk);

/// The part of the risk that each interface's first hop may take.
inline double first_hop_risk(const Survey& survey, double risk) {
  return risk / 2 / survey.interface_count();
}

}  // namespace fabricscope::discovery
