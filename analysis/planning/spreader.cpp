#include "analysis/planning/spreader.h"

#include <algorithm>
#include <span>

#include "analysis/planning/probe_space.h"

namespace fabricscope::planning {

Chance Spreader::one_in(std::size_t count) {
  while (inverses_.size() < count) {
    const std::size_t next = inverses_.size() + 1;
    inverses_.push_back({Residue(1) / Residue(next), 1 / static_cast<double>(next)});
  }
  return inverses_[count - 1];
}

const std::vector<ArcChance>& Spreader::between(const ProbeSpace& space, NodeId src, NodeId dst,
                                                PlaneId plane) {
  const std::array<std::uint32_t, 3> question{src, dst, plane};
  if (answers_[latest_].question != question) latest_ = 1 - latest_;
  Answer& answer = answers_[latest_];
  if (answer.question == question) return answer.arcs;
  answer.question = question;
  answer.arcs.clear();
  if (explore(space, src, dst, plane)) deal(space, src, answer.arcs);
  return answer.arcs;
}

bool Spreader::explore(const ProbeSpace& space, NodeId src, NodeId dst, PlaneId plane) {
  visits_.resize(space.place_count());
  ways_.clear();
  queue_.assign(1, src);
  visits_[src] = {.number = ++number_};
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    if (!space.ways(queue_[next], dst, plane, slots_)) return false;
    visits_[queue_[next]].first_way = ways_.size();
    visits_[queue_[next]].way_count = slots_.size();
    for (const ArcId arc : slots_) {
      ways_.push_back(arc);
      Visit& onward = visits_[space.place_after(arc)];
      if (onward.number != number_) {
        onward = {.number = number_};
        queue_.push_back(space.place_after(arc));
      }
      ++onward.pending_count;
    }
  }
  return true;
}

/// A place passes its packets on once all that lead to it have passed on theirs.
void Spreader::deal(const ProbeSpace& space, NodeId src, std::vector<ArcChance>& arcs) {
  queue_.assign(1, src);
  visits_[src].arrival = {};
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    const Visit& visit = visits_[queue_[next]];
    if (visit.way_count == 0) continue;
    const Chance each = visit.arrival * one_in(visit.way_count);
    for (const ArcId arc : std::span(ways_).subspan(visit.first_way, visit.way_count)) {
      arcs.push_back({arc, each});
      Visit& onward = visits_[space.place_after(arc)];
      onward.arrival = onward.arrival + each;
      if (--onward.pending_count == 0) queue_.push_back(space.place_after(arc));
    }
  }
  std::ranges::stable_sort(arcs, {}, &ArcChance::arc);
  std::size_t kept = 0;
  for (const ArcChance& entry : arcs) {
    if (kept > 0 && arcs[kept - 1].arc == entry.arc)
      arcs[kept - 1].chance = arcs[kept - 1].chance + entry.chance;
    else
      arcs[kept++] = entry;
  }
  arcs.resize(kept);
}

}  // namespace fabricscope::planning
