#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/planning/port_map.h"
#include "analysis/planning/row_space.h"

namespace fabricscope::planning {

/// Sets the ports of the probes that can be bound, and leaves the others without any.
/// A way that has a port already keeps it.
void bind_ways(PortMap& ports, std::span<PlannedProbe> probes, SearchEffort effort);

bool is_bound(const PlannedProbe& probe);

/// The ranks of the disjoint bases among some probes, added up.
std::uint32_t total_rank(const ProbeSpace& space, std::span<const PlannedProbe> probes,
                         const PlanOptions& options);

/// Makes up for probes that could not be bound: with other paths that the same pairs were seen to
/// take, and with probes planned anew. Mirrored ones come first, since they condition better.
class Refill {
 public:
  /// Appends to `probes`, which are bound, and takes ids from `next_id`. It raises the total rank
  /// no further than `rank_limit`.
  Refill(const ProbeSpace& space, PortMap& ports, const PlanOptions& options,
         std::vector<PlannedProbe>& probes, ProbeId& next_id, std::uint32_t rank_limit);

  void substitute_mirrors(std::span<const PlannedProbe> failed);
  /// Plans within `allowed` until nothing is missing or nothing more can be bound.
  void plan_anew(const ProbeSpace& allowed, SearchEffort effort);

 private:
  std::vector<PlannedProbe> propose(const ProbeSpace& allowed);
  void substitute_any(const PlannedProbe& failed);
  /// As RowSpace::width, in the first basis that lacks the row.
  std::size_t width(const Path& request, const Path& reply);
  std::size_t new_direction_count(const Path& path) const;
  bool is_useful(const Path& request, const Path& reply);
  bool has_room_for(const PlannedProbe& probe);
  void accept(PlannedProbe probe);
  void count(const PlannedProbe& probe);

  const ProbeSpace& space_;
  PortMap& ports_;
  PlanOptions options_;
  std::vector<PlannedProbe>& probes_;
  ProbeId& next_id_;
  std::vector<RowSpace> bases_;
  std::uint32_t rank_room_;
  std::vector<bool> is_crossed_;
  std::vector<std::uint32_t> send_counts_;
};

}  // namespace fabricscope::planning
