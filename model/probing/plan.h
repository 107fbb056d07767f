#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// Why a probe is in a plan.
enum class ProbeRole {
  /// Sent every round, until its path goes stale.
  standing,
  /// Added during a run to separate suspects.
  follow_up,
  /// Traced and never sent. It shows whether routing still uses links that only sprayed probes
  /// cross.
  witness,
};

/// What is known of the way that a probe's packets take.
enum class Footprint {
  /// All take its paths.
  pinned,
  /// Each draws one of the routable paths between its ends.
  sprayed,
  /// Each flow keeps to one of them, and nobody knows which. Many source ports together behave as
  /// spraying does.
  hashed,
};

/// As written in files, in the order of Footprint.
inline constexpr std::array<std::string_view, 3> footprint_names{"pinned", "sprayed", "hashed"};

struct PlannedProbe {
  ProbeId id = 0;
  NodeId src = 0;
  NodeId dst = 0;
  /// Unless the probe is pinned, this and `reply_path` are only one of its ways.
  Path path;
  /// From `dst` back to `src`. Empty for a one-way probe.
  Path reply_path;
  /// Set once tracing has shown that these ports take these paths.
  std::optional<SourcePort> sport;
  std::optional<SourcePort> reply_sport;
  ProbeRole role = ProbeRole::standing;
  Footprint footprint = Footprint::pinned;
};

struct Plan {
  std::shared_ptr<const Topology> topology;
  /// Ids ascend, may skip numbers, and never change their meaning.
  std::vector<PlannedProbe> probes;
};

}  // namespace fabricscope
