#pragma once

#include <vector>

#include "analysis/discovery/node_partition.h"

namespace fabricscope::discovery {

struct AliasResolution {
  NodePartition nodes;
  /// How many traces must end at an address before it counts as the end of their path.
  std::uint32_t needed_support = 0;
  /// Flows whose last hop would settle an alias, if more like them ended there too.
  std::vector<std::uint32_t> unconfirmed_flows;
};

/// Merges the addresses of each node, by two rules that need no silent hop to be guessed:
///
/// - An address of one port is reached from one node only, so all that precede it are that node.
/// - Traces to an endpoint end at the switch where its own traces start (or at the endpoint
///   itself, where destinations answer).
AliasResolution resolve_aliases(const Survey& survey, double silent_share);

}  // namespace fabricscope::discovery
