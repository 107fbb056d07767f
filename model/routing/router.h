#pragma once

#include <cstdint>
#include <vector>

#include "model/basics/random.h"
#include "model/routing/path_space.h"

namespace fabricscope {

/// The header fields that differ between packets and so decide their hash.
struct FlowKey {
  NodeId src = 0;
  NodeId dst = 0;
  PlaneId plane = 0;
  SourcePort sport = 0;
};

/// The ways on that a Router has looked up towards one destination in one plane.
class SlotCache {
 public:
  /// Valid until the next call. The fabric and the plane must be the same in all calls.
  std::span<const ArcId> at(const Fabric& fabric, Place place, NodeId dst, PlaneId plane) {
    if (dst != dst_ || entries_.empty()) aim_at(fabric, dst);
    if (entries_[place].age != age_) look_up(fabric, place, plane);
    return {slots_.data() + entries_[place].first, entries_[place].count};
  }

 private:
  struct Entry {
    std::uint64_t age = 0;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  void aim_at(const Fabric& fabric, NodeId dst);
  void look_up(const Fabric& fabric, Place place, PlaneId plane);

  NodeId dst_ = 0;
  /// Counts the destinations so far.
  std::uint64_t age_ = 0;
  std::vector<Entry> entries_;
  std::vector<ArcId> slots_;
  std::vector<ArcId> found_;
};

/// Says which routable path a packet takes: each node hashes the flow key with a seed of its own
/// to pick a forwarding slot. Only the simulator may know this.
class Router {
 public:
  Router(Fabric fabric, std::uint64_t seed) : fabric_(std::move(fabric)), seed_(seed) {}

  /// Replaces `path` with the packet's path, which is empty where there is no route.
  void route(const FlowKey& key, Path& path) const;
  Path route(const FlowKey& key) const;
  /// The same, and faster for many flows in a row to one destination.
  void route(const FlowKey& key, Path& path, SlotCache& cache) const;

  /// The hash is mix(flow, place), cut where its work for the flow ends and that for a place
  /// begins.
  std::uint64_t hash_of(const FlowKey& key) const {
    return mix(0x9e3779b97f4a7c15 + mix(mix(seed_, std::uint64_t{key.src} << 32 | key.dst),
                                        std::uint64_t{key.plane} << 16 | key.sport));
  }
  static std::size_t slot_of(std::uint64_t hash, Place at, std::size_t slot_count) {
    if (slot_count == 1) return 0;
    const std::uint64_t bits = mix(hash ^ at);
    return (slot_count & (slot_count - 1)) == 0 ? bits & (slot_count - 1) : bits % slot_count;
  }

 private:
  template <typename SlotsAt>
  void walk(const FlowKey& key, Path& path, const SlotsAt& slots_at) const;

  Fabric fabric_;
  std::uint64_t seed_;
  mutable std::vector<ArcId> slots_;
};

}  // namespace fabricscope
