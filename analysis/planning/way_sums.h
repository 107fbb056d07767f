#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "analysis/planning/probe_space.h"

namespace fabricscope::planning {

/// Adds up arc weights along all routable paths to one destination, visiting each place once.
/// Where probes are sprayed, a place's sum is the mean over its packets, and never varies.
class WaySums {
 public:
  struct Sum {
    /// The weight of one path from the place.
    Residue value;
    bool has_route = false;
    /// Whether another path from the place weighs something else.
    bool varies = false;
  };

  /// `weights` has one entry for each arc, and may change before each call of aim.
  WaySums(const ProbeSpace& space, std::span<const Residue> weights);

  /// With `stop_at_zero`, a path counts as ending at its first arc of weight zero.
  void aim(NodeId dst, PlaneId plane, bool stop_at_zero);
  Sum from(Place place);
  /// Two whole paths of different weight from a place whose sum varies.
  std::pair<Path, Path> differing_paths(Place place) const;

 private:
  struct Entry {
    std::uint64_t aim_number = 0;
    Sum sum;
    /// The first arc of the path that was summed.
    ArcId way = 0;
    /// Where the sum varies: a way of another weight, or else one to a place where it varies.
    ArcId other_way = 0;
    bool forks_here = false;
    /// Where probes are sprayed: its slots, and whether any leads nowhere.
    std::uint32_t slot_count = 0;
    bool has_dead_end = false;
  };
  struct Visit {
    Place place;
    /// Its ways that are still to be summed lie from here up in `open_ways_`.
    std::size_t first_way;
  };
  void enter(Place place);
  void take_mean(Entry& entry) const;
  static void add_slot(Entry& entry, const Sum& onward, Residue weight);
  static void merge(Entry& entry, ArcId way, const Sum& onward, Residue weight);

  const ProbeSpace& space_;
  std::span<const Residue> weights_;
  NodeId dst_ = 0;
  PlaneId plane_ = 0;
  bool stop_at_zero_ = false;
  std::uint64_t aim_number_ = 0;
  std::vector<Entry> entries_;
  std::vector<Visit> visits_;
  std::vector<ArcId> open_ways_;
  std::vector<ArcId> slots_;
};

}  // namespace fabricscope::planning
