#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/graph/topology.h"
#include "model/probing/probe_backend.h"

namespace fabricscope {

struct DiscoveryOptions {
  std::uint64_t seed = 1;
  /// Tracing stops once the chance that some node has a further, unseen next hop is below one less
  /// this, given that a node hashes flows evenly over its next hops.
  double confidence = 0.99;
  /// Stops early, with the result marked incomplete.
  std::optional<std::uint64_t> max_trace_count;
};

/// A path that a trace took, between endpoints of the discovered topology.
struct TracedPath {
  PlaneId plane = 0;
  std::vector<NodeId> nodes;
};

struct Discovery {
  /// Endpoints come first, in the backend's order and with its names. The family is `irregular`.
  Topology topology;
  std::uint64_t trace_count = 0;
  /// Whether the confidence rule was met and every endpoint was placed.
  bool complete = true;
  /// What could not be established, in words for the operator.
  std::vector<std::string> warnings;
  /// A sample of the paths seen, against which a routing can be checked.
  std::vector<TracedPath> paths;
};

/// Rebuilds the graph from traces alone. Throws RunError if the backend cannot trace, or if no
/// trace shows a link. Most callers want survey_fabric, which also recognises the family.
Discovery discover(ProbeBackend& backend, const DiscoveryOptions& options = {});

}  // namespace fabricscope
