#include "scenarios/watch/recent_rounds.h"

#include <set>

namespace fabricscope {

RecentRounds::RecentRounds(StoredRounds stored) : topology_(stored.plan.topology), probes_(stored) {
  for (RoundRecord& record : stored.rounds)
    rounds_.push_back(std::make_shared<const RoundRecord>(std::move(record)));
}

void RecentRounds::add(const RoundRecord& record, const Monitor& monitor) {
  probes_.add(record, monitor);
  rounds_.push_back(std::make_shared<const RoundRecord>(record));
  if (rounds_.size() > resume_round_count) rounds_.pop_front();
}

StoredRounds RecentRounds::stored() const {
  StoredRounds stored{.plan = {topology_}, .next_probe_id = probes_.next_id()};
  std::set<ProbeId> ids;
  for (const auto& record : rounds_) {
    stored.rounds.push_back({record->round, {}, record->measurements, record->counters});
    for (const Measurement& row : record->measurements) ids.insert(row.probe);
  }
  for (const ProbeId id : ids)
    if (const PlannedProbe* probe = probes_.find(id)) stored.plan.probes.push_back(*probe);
  if (!stored.rounds.empty()) stored.rounds.front().probes = stored.plan.probes;
  return stored;
}

}  // namespace fabricscope
