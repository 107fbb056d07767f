#include "analysis/planning/way_sums.h"

namespace fabricscope::planning {

WaySums::WaySums(const ProbeSpace& space, std::span<const Residue> weights)
    : space_(space), weights_(weights), entries_(space.place_count()) {}

void WaySums::aim(NodeId dst, PlaneId plane, bool stop_at_zero) {
  dst_ = dst;
  plane_ = plane;
  stop_at_zero_ = stop_at_zero;
  entries_[dst] = {.aim_number = ++aim_number_, .sum = {.has_route = true}};
}

WaySums::Sum WaySums::from(Place place) {
  if (entries_[place].aim_number != aim_number_) enter(place);
  while (!visits_.empty()) {
    if (open_ways_.size() == visits_.back().first_way) {
      if (space_.sprays()) take_mean(entries_[visits_.back().place]);
      visits_.pop_back();
      continue;
    }
    const ArcId way = open_ways_.back();
    const Place next = space_.place_after(way);
    const bool stops = stop_at_zero_ && is_zero(weights_[way]);
    if (!stops && entries_[next].aim_number != aim_number_) {
      enter(next);
      continue;
    }
    const Sum onward = stops ? Sum{.has_route = true} : entries_[next].sum;
    Entry& entry = entries_[visits_.back().place];
    space_.sprays() ? add_slot(entry, onward, weights_[way])
                    : merge(entry, way, onward, weights_[way]);
    open_ways_.pop_back();
  }
  return entries_[place].sum;
}

void WaySums::enter(Place place) {
  entries_[place] = {.aim_number = aim_number_};
  visits_.push_back({place, open_ways_.size()});
  entries_[place].has_dead_end = !space_.ways(place, dst_, plane_, slots_);
  open_ways_.insert(open_ways_.end(), slots_.begin(), slots_.end());
}

void WaySums::add_slot(Entry& entry, const Sum& onward, Residue weight) {
  entry.sum.value += weight + onward.value;
  entry.has_dead_end = entry.has_dead_end || !onward.has_route;
  ++entry.slot_count;
}

void WaySums::take_mean(Entry& entry) const {
  entry.sum.has_route = entry.slot_count > 0 && !entry.has_dead_end;
  entry.sum.value =
      entry.sum.has_route ? entry.sum.value * space_.one_in(entry.slot_count).exact : Residue();
}

void WaySums::merge(Entry& entry, ArcId way, const Sum& onward, Residue weight) {
  if (!onward.has_route || entry.sum.varies) return;
  const Residue value = weight + onward.value;
  if (!entry.sum.has_route) {
    entry.sum = {.value = value, .has_route = true};
    entry.way = way;
  }
  entry.forks_here = value != entry.sum.value;
  entry.sum.varies = entry.forks_here || onward.varies;
  entry.other_way = way;
}

std::pair<Path, Path> WaySums::differing_paths(Place place) const {
  Path shared;
  for (; !entries_[place].forks_here; place = space_.place_after(shared.back()))
    shared.push_back(entries_[place].other_way);
  const auto going_on_by = [&](ArcId way) {
    Path path = shared;
    path.push_back(way);
    while (space_.place_after(path.back()) != dst_)
      path.push_back(entries_[space_.place_after(path.back())].way);
    return path;
  };
  return {going_on_by(entries_[place].way), going_on_by(entries_[place].other_way)};
}

}  // namespace fabricscope::planning
