#include "model/routing/link_choice.h"

#include <algorithm>

namespace fabricscope {

std::size_t LinkChoice::take(std::size_t slot_count) {
  const std::size_t first = last_count_ == 0 ? ends_ : last_slot_ * slot_count / last_count_;
  last_slot_ = (first + digits_) % slot_count;
  last_count_ = slot_count;
  digits_ /= slot_count;
  return last_slot_;
}

std::optional<SourcePort> port_that_picks(const Fabric& fabric, const Path& path) {
  if (path.empty() || !fabric.paths->sender_picks_links() || !fabric.paths->has_fixed_tables())
    return std::nullopt;
  const Topology& topology = *fabric.topology;
  const NodeId src = topology.tail(path.front());
  const NodeId dst = topology.head(path.back());
  std::vector<ArcId> slots;
  // The slots of the forks so far, and the worth of the next digit.
  std::vector<std::size_t> counts;
  std::size_t worth = 1;
  std::size_t port = first_source_port;
  Place at = src;
  for (const ArcId arc : path) {
    fabric.paths->next_arcs(at, dst, topology.plane(arc), slots);
    at = fabric.place_after(arc);
    const auto slot = static_cast<std::size_t>(std::ranges::find(slots, arc) - slots.begin());
    if (slot == slots.size()) return std::nullopt;
    if (slots.size() == 1) continue;
    if (!LinkChoice::applies(topology, slots) || worth * slots.size() > source_port_count)
      return std::nullopt;
    LinkChoice choice(src, dst, static_cast<SourcePort>(port));
    for (const std::size_t count : counts) choice.take(count);
    port += worth * ((slot + slots.size() - choice.take(slots.size())) % slots.size());
    worth *= counts.emplace_back(slots.size());
  }
  return static_cast<SourcePort>(port);
}

}  // namespace fabricscope
