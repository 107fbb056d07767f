#include "analysis/coverage/crossings.h"

#include "model/basics/sort_unique.h"

namespace fabricscope::planning {

PathSpread::PathSpread(const ProbeSpace& space) : space_(space), visits_(space.place_count()) {}

Crossings PathSpread::between(NodeId src, NodeId dst) {
  Crossings all;
  std::uint32_t plane_count = 0;
  for (const PlaneId plane : space_.topology().planes_of(src)) {
    const auto [certain_count, possible_count] = std::pair(all.certain.size(), all.possible.size());
    if (add_way(src, dst, plane, all) && add_way(dst, src, plane, all)) {
      ++plane_count;
    } else {
      all.certain.resize(certain_count);
      all.possible.resize(possible_count);
    }
  }
  if (plane_count > 1) {
    for (const ArcId arc : all.certain) all.possible.push_back(link_of(arc));
    all.certain.clear();
  }
  return all;
}

bool PathSpread::add_way(NodeId src, NodeId dst, PlaneId plane, Crossings& crossings) {
  ways_.clear();
  queue_.assign(1, src);
  visits_[src] = {.number = ++number_};
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    space_.ways(queue_[next], dst, plane, slots_);
    sort_unique(slots_);
    visits_[queue_[next]].first_way = ways_.size();
    visits_[queue_[next]].way_count = slots_.size();
    for (const ArcId arc : slots_) {
      ways_.push_back(arc);
      Visit& onward = visits_[space_.place_after(arc)];
      if (onward.number != number_) {
        onward = {.number = number_};
        queue_.push_back(space_.place_after(arc));
      }
      onward.pending_count = ++onward.arrival_count;
    }
  }

  // In topological order, the arcs from finished nodes to the others always cut every path. So an
  // arc is on all paths exactly if at some point it is the whole cut.
  queue_.assign(1, src);
  std::size_t cut_size = 0;
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const Visit& visit = visits_[queue_[next]];
    cut_size = cut_size + visit.way_count - visit.arrival_count;
    for (const ArcId arc : std::span(ways_).subspan(visit.first_way, visit.way_count)) {
      if (cut_size == 1)
        crossings.certain.push_back(arc);
      else
        crossings.possible.push_back(link_of(arc));
      if (--visits_[space_.place_after(arc)].pending_count == 0)
        queue_.push_back(space_.place_after(arc));
    }
  }
  return !ways_.empty();
}

}  // namespace fabricscope::planning
