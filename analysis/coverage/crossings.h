#pragma once

#include <cstdint>
#include <vector>

#include "analysis/planning/probe_space.h"

namespace fabricscope::planning {

/// What is known of the links under one probe, as stand-ins.
struct Crossings {
  /// The arcs that it takes for certain, each as often as it does.
  std::vector<ArcId> certain;
  /// Further links that it may cross. Empty if its paths are known.
  std::vector<LinkId> possible;
};

/// Finds what all the routable paths of a pair have in common, without listing them.
class PathSpread {
 public:
  explicit PathSpread(const ProbeSpace& space);

  /// For a round trip that may take any routable paths in any plane. All empty if there are none.
  Crossings between(NodeId src, NodeId dst);

 private:
  /// Adds one direction in one plane. False if there is no route.
  bool add_way(NodeId src, NodeId dst, PlaneId plane, Crossings& crossings);

  struct Visit {
    std::uint64_t number = 0;
    /// The node's distinct ways are these entries of `ways_`.
    std::size_t first_way = 0;
    std::size_t way_count = 0;
    std::uint32_t arrival_count = 0;
    std::uint32_t pending_count = 0;
  };

  const ProbeSpace& space_;
  std::uint64_t number_ = 0;
  std::vector<Visit> visits_;
  std::vector<ArcId> ways_;
  std::vector<ArcId> slots_;
  std::vector<Place> queue_;
};

}  // namespace fabricscope::planning
