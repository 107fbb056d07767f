#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/routing/path_space.h"
#include "topologies/sg2262/wiring.h"

namespace fabricscope::sg2262 {

/// The ways through switches that are linked to each other: shortest paths, which never cross a
/// chip. Such a network routes for itself, so it goes around its own failed links under static
/// set-up too.
class SwitchNetworks {
 public:
  SwitchNetworks(const Wiring& wiring, std::span<const LinkId> failed);

  /// Replaces `arcs` with the ways on from a switch to a chip. Under static set-up, those to a chip
  /// that is cut off lead over failed links, as the chips do not learn of that.
  void next_arcs(NodeId at, NodeId chip, PlaneId plane, std::vector<ArcId>& arcs) const;

 private:
  std::shared_ptr<const PathSpace> in_force_;
  /// Null where there is no other way to try.
  std::shared_ptr<const PathSpace> healthy_;
};

}  // namespace fabricscope::sg2262
