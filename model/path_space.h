#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/topology.h"

namespace fabricscope {

/// Says which paths are routable, with no hash in it. Forwarding depends on the destination alone:
/// the routable paths are the walks that follow next_arcs, and these never loop.
/// Implementations cache, so one object serves one thread.
class PathSpace {
 public:
  virtual ~PathSpace() = default;

  /// Replaces `arcs` with the ways on from node `at` to endpoint `dst` within a plane: none if `at`
  /// is `dst` or has no route, and otherwise only ways that reach `dst`. There is one entry per
  /// forwarding slot, so an arc repeats where it takes a larger share.
  virtual void next_arcs(NodeId at, NodeId dst, PlaneId plane, std::vector<ArcId>& arcs) const = 0;

  /// The routes once the fabric has converged with exactly these links failed. Routes that cannot
  /// adapt, such as static tables, still lead over failed links, and traffic is lost there.
  virtual std::shared_ptr<const PathSpace> without(std::span<const LinkId> failed) const = 0;
};

/// A graph with its routes. Cheap to copy.
struct Fabric {
  std::shared_ptr<const Topology> topology;
  std::shared_ptr<const PathSpace> paths;
};

/// The distinct routable paths between two endpoints over all planes, at most `limit` of them.
std::vector<Path> routable_paths(const Fabric& fabric, NodeId src, NodeId dst, std::size_t limit);

/// Whether a path is one of the routable paths between its ends.
bool is_routable(const Fabric& fabric, const Path& path);

}  // namespace fabricscope
