#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// The spine-leaf, fat-tree and HammingMesh specs that a topology's counts and layers suggest, the
/// plainest first. They are guesses, and need not even be valid.
std::vector<std::string> switched_specs(const Topology& topology);

/// The torus specs with a topology's numbers of endpoints and links: those with so many dimensions
/// in every order, or without a count, each shape once and routed over all shortest paths.
std::vector<std::string> torus_specs(const Topology& topology,
                                     std::optional<std::uint32_t> dimension_count);

}  // namespace fabricscope
