#include "analysis/diagnosis/recent_probes.h"

#include <algorithm>

namespace fabricscope {

RecentProbes::RecentProbes(const StoredRounds& stored) : next_id_(stored.next_probe_id) {
  for (const PlannedProbe& probe : stored.plan.probes)
    entries_[probe.id] = {probe, stored.rounds.empty() ? 0 : stored.rounds.back().round};
}

void RecentProbes::add(const RoundRecord& record, const Monitor& monitor) {
  for (const PlannedProbe& probe : record.probes) {
    entries_[probe.id] = {probe, record.round};
    next_id_ = std::max(next_id_, probe.id + 1);
  }
  for (const Measurement& row : record.measurements)
    entries_.at(row.probe).last_round = record.round;
  if (record.round % resume_round_count != 0) return;
  const std::vector<ProbeId> in_use = monitor.probes_in_use();
  std::erase_if(entries_, [&](const auto& entry) {
    return entry.second.last_round + resume_round_count < record.round &&
           !std::ranges::binary_search(in_use, entry.first);
  });
}

const PlannedProbe* RecentProbes::find(ProbeId id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : &found->second.probe;
}

}  // namespace fabricscope
