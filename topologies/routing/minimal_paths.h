#pragma once

#include <memory>

#include "model/routing/path_space.h"

namespace fabricscope::routing {

enum class Dimensions {
  any_order,
  /// Of the shortest ways on, only those along the lowest dimension. A failure therefore moves no
  /// route that did not cross it.
  lowest_first,
};

/// Shortest paths: by arithmetic on a product graph, and by search on any other or after failures.
std::shared_ptr<const PathSpace> minimal_paths(const std::shared_ptr<const Topology>& topology,
                                               Dimensions order);

}  // namespace fabricscope::routing
