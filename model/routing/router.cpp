#include "model/routing/router.h"

#include "model/basics/error.h"
#include "model/routing/link_choice.h"

namespace fabricscope {

void SlotCache::aim_at(const Fabric& fabric, NodeId dst) {
  entries_.resize(fabric.place_count());
  slots_.clear();
  dst_ = dst;
  ++age_;
}

void SlotCache::look_up(const Fabric& fabric, Place place, PlaneId plane) {
  fabric.paths->next_arcs(place, dst_, plane, found_);
  entries_[place] = {age_, static_cast<std::uint32_t>(slots_.size()),
                     static_cast<std::uint32_t>(found_.size())};
  for (const ArcId arc : found_) slots_.push_back(arc);
}

template <typename SlotsAt>
void Router::walk(const FlowKey& key, Path& path, const SlotsAt& slots_at) const {
  const Topology& topology = *fabric_.topology;
  const std::uint64_t hash = hash_of(key);
  const bool is_picked = fabric_.paths->sender_picks_links();
  LinkChoice choice(key.src, key.dst, key.sport);
  path.clear();
  for (Place at = key.src; at != key.dst; at = fabric_.place_after(path.back())) {
    const std::span<const ArcId> slots = slots_at(at);
    if (slots.empty()) return path.clear();
    path.push_back(
        slots[is_picked && LinkChoice::applies(topology, slots) ? choice.take(slots.size())
                                                                : slot_of(hash, at, slots.size())]);
    FABRICSCOPE_CHECK(path.size() < topology.node_count());
  }
}

void Router::route(const FlowKey& key, Path& path) const {
  walk(key, path, [&](Place at) {
    fabric_.paths->next_arcs(at, key.dst, key.plane, slots_);
    return std::span<const ArcId>(slots_);
  });
}

void Router::route(const FlowKey& key, Path& path, SlotCache& cache) const {
  walk(key, path, [&](Place at) { return cache.at(fabric_, at, key.dst, key.plane); });
}

Path Router::route(const FlowKey& key) const {
  Path path;
  route(key, path);
  return path;
}

}  // namespace fabricscope
