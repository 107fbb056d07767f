#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analysis/planning/elimination.h"
#include "model/routing/path_space.h"

namespace fabricscope::planning {

class ProbeSpace;

/// One entry of a footprint: the chance that a packet crosses an arc.
struct ArcChance {
  ArcId arc = 0;
  Chance chance;
};

/// Works out where packets go that draw a slot at every node, without listing their paths.
class Spreader {
 public:
  /// By ascending stand-in. Empty where there is no route, or where routes lead over a link that is
  /// down. Valid until the next call but one.
  const std::vector<ArcChance>& between(const ProbeSpace& space, NodeId src, NodeId dst,
                                        PlaneId plane);
  /// The chance of one slot among this many.
  Chance one_in(std::size_t count);

 private:
  struct Visit {
    std::uint64_t number = 0;
    /// The place's slots are these entries of `ways_`.
    std::size_t first_way = 0;
    std::size_t way_count = 0;
    /// Slots that lead here from places that are not dealt with yet.
    std::uint32_t pending_count = 0;
    Chance arrival{Residue(), 0};
  };
  struct Answer {
    std::array<std::uint32_t, 3> question{};
    std::vector<ArcChance> arcs;
  };

  bool explore(const ProbeSpace& space, NodeId src, NodeId dst, PlaneId plane);
  void deal(const ProbeSpace& space, NodeId src, std::vector<ArcChance>& arcs);

  std::uint64_t number_ = 0;
  std::vector<Visit> visits_;
  std::vector<ArcId> ways_;
  std::vector<ArcId> slots_;
  std::vector<Place> queue_;
  std::vector<Chance> inverses_;
  /// A round trip is asked for several times in a row.
  std::array<Answer, 2> answers_;
  std::size_t latest_ = 0;
};

}  // namespace fabricscope::planning
