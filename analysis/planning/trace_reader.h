#pragma once

#include <cstdint>
#include <optional>
#include <span>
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

struct PairHash {
  std::size_t operator()(const Pair& pair) const {
    return mix(std::uint64_t{pair.src} << 32 | pair.dst) + pair.plane;
  }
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

  static constexpr ArcId no_arc = UINT32_MAX;

  struct Hop {
    Digest address = 0;
    /// The stand-in that answers from it, where only one does.
    ArcId arc = no_arc;
    bool is_of_an_arc = false;
    bool is_of_a_node = false;
  };

  /// The entry of an address, or the free one that it would take.
  Hop& entry_of(Digest address);
  void load(const Trace& trace);
  std::optional<Path> spelt_out_path(const Pair& pair) const;
  bool fits(ArcId arc, std::size_t hop) const;
  void find_ways(const Pair& pair, const Path& path, bool off_route);
  /// At most two paths, or none at all if the search is too long to finish.
  std::optional<std::vector<Path>> fitting_paths(const Pair& pair, bool off_route);

  const ProbeSpace& space_;
  /// For a stand-in, what its cables answer from.
  std::vector<std::vector<Digest>> arc_addresses_;
  std::vector<std::vector<Digest>> node_addresses_;
  /// All addresses, in a flat hash table: binding looks up millions.
  std::vector<Hop> known_;

  std::vector<std::optional<Hop>> hops_;
  std::vector<ArcId> ways_;
};

}  // namespace fabricscope::planning
