#include "topologies/routing/make_fabric.h"

#include <array>

#include "model/error.h"
#include "model/shortest_paths.h"
#include "model/text.h"

namespace fabricscope {

Fabric make_fabric(Topology topology) {
  const auto shared = std::make_shared<const Topology>(std::move(topology));
  const std::string& kind = shared->data().routing.kind;
  constexpr std::array<std::string_view, 1> kinds{"shortest-path"};
  if (kind != kinds[0])
    throw InputError("routing: unknown kind " + quote(kind) + "; " + suggest(kind, kinds));
  return {shared, shortest_paths(shared)};
}

}  // namespace fabricscope
