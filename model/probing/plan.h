#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// Why a probe is in a plan.
enum class ProbeRole {
  /// Sent every round, until its path goes stale.
  standing,
  /// Added during a run to separate suspects.
  follow_up,
};

struct PlannedProbe {
  ProbeId id = 0;
  NodeId src = 0;
  NodeId dst = 0;
  Path path;
  /// From `dst` back to `src`. Empty for a one-way probe.
  Path reply_path;
  /// Set once tracing has shown that these ports take these paths.
  std::optional<SourcePort> sport;
  std::optional<SourcePort> reply_sport;
  ProbeRole role = ProbeRole::standing;
};

struct Plan {
  std::shared_ptr<const Topology> topology;
  /// Ids ascend, may skip numbers, and never change their meaning.
  std::vector<PlannedProbe> probes;
};

}  // namespace fabricscope
