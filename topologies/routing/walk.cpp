#include "topologies/routing/walk.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/routing/link_choice.h"

namespace fabricscope {
namespace {

std::string hop_reason(const Fabric& fabric, Place at, ArcId arc, const FlowKey& frame) {
  std::string rule = fabric.paths->reason_for(arc, at, frame.dst, frame.plane);
  std::vector<ArcId> slots;
  fabric.paths->next_arcs(at, frame.dst, frame.plane, slots);
  if (slots.size() == 1) return rule;
  const bool is_named =
      fabric.paths->sender_picks_links() && LinkChoice::applies(*fabric.topology, slots);
  return fmt::format("{}; the {} picks 1 of {}", rule, is_named ? "sender" : "hash", slots.size());
}

}  // namespace

FrameWalk walk_frame(const Fabric& fabric, std::span<const LinkId> failed, const FlowKey& frame,
                     std::uint64_t seed) {
  const Topology& topology = *fabric.topology;
  FrameWalk walk;
  for (const ArcId arc : Router(fabric, seed).route(frame)) {
    const Place at = walk.hops.empty() ? frame.src : fabric.place_after(walk.hops.back().arc);
    walk.hops.push_back({arc, hop_reason(fabric, at, arc, frame)});
    if (std::find(failed.begin(), failed.end(), link_of(arc)) == failed.end()) continue;
    walk.loss =
        topology.link(link_of(arc)).name + " has failed, and static tables do not route around it";
    break;
  }
  if (walk.hops.empty())
    walk.loss = fmt::format("{} has no route to {}", topology.node(frame.src).name,
                            topology.node(frame.dst).name);
  return walk;
}

}  // namespace fabricscope
