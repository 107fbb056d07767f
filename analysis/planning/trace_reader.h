#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "analysis/planning/probe_space.h"
#include "model/probing/probe_backend.h"

namespace fabricscope::planning {

/// The two ends of a one-way path.
struct Pair {
  NodeId src = 0;
  NodeId dst = 0;
  PlaneId plane = 0;
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied 0 for a pointer.
  friend auto operator<=>(const Pair&, const Pair&) = default;
};

Pair pair_of(const Topology& topology, const Path& path);

/// Turns the addresses of a trace into links. A silent hop may be any node, and so may the hops
/// after the last answer; a path is known only if no other fits.
class TraceReader {
 public:
  /// `endpoints` has one entry for each node: what the backend knows of it, or null.
  TraceReader(const ProbeSpace& space, std::span<const EndpointInfo* const> endpoints);

  /// The one routable path that fits. If none does, the one detour through the graph that does.
  std::optional<Path> read(const Pair& pair, const Trace& trace);
  bool contradicts(const Trace& trace, const Path& path);

 private:
  /// Addresses are compared by a 64-bit hash.
  using Digest = std::uint64_t;

  void load(const Trace& trace);
  bool fits(ArcId arc, std::size_t hop) const;
  void find_ways(const Pair& pair, const Path& path, bool off_route);
  /// At most two paths, or none at all if the search is too long to finish.
  std::optional<std::vector<Path>> fitting_paths(const Pair& pair, bool off_route);

  const ProbeSpace& space_;
  /// For a stand-in, what its cables answer from.
  std::vector<std::vector<Digest>> arc_addresses_;
  std::vector<std::vector<Digest>> node_addresses_;
  std::unordered_set<Digest> all_arc_addresses_;
  std::unordered_set<Digest> all_node_addresses_;

  struct Hop {
    Digest address;
    bool is_of_an_arc;
    bool is_of_a_node;
  };
  std::vector<std::optional<Hop>> hops_;
  std::vector<ArcId> ways_;
};

}  // namespace fabricscope::planning
