#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "analysis/planning/planner.h"
#include "model/basics/random.h"

namespace fabricscope::brute_force {

/// Dense elimination modulo 2^31 - 1, which shares nothing with the planner's.
class Span {
 public:
  explicit Span(std::uint32_t link_count) : pivots_(link_count) {}

  void add(const Path& request, const Path& reply);
  /// Paths, each with its chance as a residue.
  void add(const std::vector<std::pair<Path, std::int64_t>>& paths);
  bool determines(LinkId link) const;
  std::uint32_t rank() const { return rank_; }
  /// Of all that was added.
  const std::set<ArcId>& arcs() const { return arcs_; }

 private:
  using Vector = std::vector<std::int64_t>;
  /// Returns the first column that is left, or the count of columns.
  std::size_t reduce(Vector& row) const;

  std::vector<Vector> pivots_;
  std::uint32_t rank_ = 0;
  std::set<Vector> seen_;
  std::set<ArcId> arcs_;
};

Span span_of(const Topology& topology, std::span<const PlannedProbe> probes);
/// Lists every pairing of a routable request with a routable reply.
Span span_of_all_probes(const Fabric& fabric, const Outage& outage = {});

/// Of sprayed round trips, by listing every path with its chance: those between the ends of some
/// probes, and those between all pairs whose routes avoid the outage.
Span sprayed_span_of(const Fabric& fabric, std::span<const PlannedProbe> probes,
                     const Outage& outage = {});
Span span_of_all_sprayed_probes(const Fabric& fabric, const Outage& outage = {});

/// A small multigraph with any mix of planes, dead ends, islands and endpoints that forward.
Fabric random_fabric(Random& random, bool sprays = false);
/// The same graph with static routes that are neither shortest, nor symmetric, nor complete.
Fabric with_arbitrary_routes(const Fabric& fabric, Random& random);

}  // namespace fabricscope::brute_force
