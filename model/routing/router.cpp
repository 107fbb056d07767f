#include "model/routing/router.h"

#include "model/basics/error.h"
#include "model/basics/random.h"

namespace fabricscope {

void Router::route(const FlowKey& key, Path& path) const {
  const Topology& topology = *fabric_.topology;
  const std::uint64_t flow = mix(mix(seed_, std::uint64_t{key.src} << 32 | key.dst),
                                 std::uint64_t{key.plane} << 16 | key.sport);
  path.clear();
  for (Place at = key.src; at != key.dst; at = fabric_.place_after(path.back())) {
    fabric_.paths->next_arcs(at, key.dst, key.plane, slots_);
    if (slots_.empty()) return path.clear();
    path.push_back(slots_[slots_.size() == 1 ? 0 : mix(flow, at) % slots_.size()]);
    FABRICSCOPE_CHECK(path.size() < topology.node_count());
  }
}

Path Router::route(const FlowKey& key) const {
  Path path;
  route(key, path);
  return path;
}

}  // namespace fabricscope
