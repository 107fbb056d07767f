#pragma once

#include <vector>

#include "analysis/planning/probe_space.h"

namespace fabricscope::planning {

/// Usable links of one plane that hang together. No probe leaves its part.
struct Part {
  PlaneId plane = 0;
  std::vector<NodeId> nodes;
  /// Ascending.
  std::vector<NodeId> probers;
  std::vector<ArcId> arcs;
};

/// Hands out each part once.
class PartFinder {
 public:
  explicit PartFinder(const ProbeSpace& space);

  /// Whether a link is in a part that has not been taken.
  bool is_open(LinkId link) const { return space_.is_usable(link) && !is_taken_[link]; }
  /// The part of an open link.
  Part take(LinkId link);

 private:
  const ProbeSpace& space_;
  std::vector<bool> is_taken_;
  /// The link for which a node was last reached.
  std::vector<LinkId> reached_for_;
};

}  // namespace fabricscope::planning
