#include "analysis/planning/draft.h"

#include <utility>

namespace fabricscope::planning {

Draft::Draft(const ProbeSpace& space, std::span<const PlannedProbe> kept, std::uint32_t send_cap)
    : space_(space),
      probes_at_(space.topology().node_count()),
      crossing_counts_(space.topology().arc_count()),
      balancer_(space.topology().node_count(), send_cap) {
  for (const PlannedProbe& probe : kept) {
    if (!space.spares(probe) || balancer_.load(probe.src) == send_cap) continue;
    balancer_.add_fixed(probe.src);
    record(probe);
  }
  kept_count_ = probes_.size();
  for (const NodeId node : space.probers()) room_ += send_cap - balancer_.load(node);
}

bool Draft::add(RoundTrip trip) {
  const NodeId src = space_.topology().tail(trip.request.front());
  const NodeId dst = space_.topology().head(trip.request.back());
  if (!balancer_.add(src, dst)) return false;
  --room_;
  record({.src = src,
          .dst = dst,
          .path = std::move(trip.request),
          .reply_path = std::move(trip.reply)});
  return true;
}

void Draft::record(PlannedProbe probe) {
  probes_at_[probe.src].push_back(size());
  for (const ArcId arc : probe.path) probes_at_[space_.topology().head(arc)].push_back(size());
  space_.label(probe);
  space_.for_each_arc(probe, [&](ArcId arc, Chance) { ++crossing_counts_[arc]; });
  probes_.push_back(std::move(probe));
}

std::vector<PlannedProbe> Draft::finish(ProbeId next_id) && {
  if (probes_.size() == kept_count_) return std::move(probes_);
  const std::size_t prober_count = space_.probers().size();
  balancer_.balance(static_cast<std::uint32_t>((probes_.size() + prober_count - 1) / prober_count));
  for (std::size_t index = kept_count_; index < probes_.size(); ++index) {
    PlannedProbe& probe = probes_[index];
    probe.id = next_id++;
    if (balancer_.sender(index - kept_count_) == probe.src) continue;
    std::swap(probe.src, probe.dst);
    std::swap(probe.path, probe.reply_path);
  }
  return std::move(probes_);
}

}  // namespace fabricscope::planning
