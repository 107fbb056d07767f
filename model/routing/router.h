#pragma once

#include <cstdint>
#include <vector>

#include "model/routing/path_space.h"

namespace fabricscope {

/// The header fields that differ between packets and so decide their hash.
struct FlowKey {
  NodeId src = 0;
  NodeId dst = 0;
  PlaneId plane = 0;
  SourcePort sport = 0;
};

/// Says which routable path a packet takes: each node hashes the flow key with a seed of its own
/// to pick a forwarding slot. Only the simulator may know this.
class Router {
 public:
  Router(Fabric fabric, std::uint64_t seed) : fabric_(std::move(fabric)), seed_(seed) {}

  /// Replaces `path` with the packet's path, which is empty where there is no route.
  void route(const FlowKey& key, Path& path) const;
  Path route(const FlowKey& key) const;

 private:
  Fabric fabric_;
  std::uint64_t seed_;
  mutable std::vector<ArcId> slots_;
};

}  // namespace fabricscope
