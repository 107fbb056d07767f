#include "analysis/diagnosis/detector/outage_detector.h"

#include <utility>

#include "analysis/diagnosis/detector/passages.h"

namespace fabricscope::diagnosing {

void OutageDetector::prepare(std::span<const Observation> /*standing*/) {
  dead_before_ = std::exchange(dead_, {});
}

Hit OutageDetector::hit_of(const PlannedProbe& probe, const Path& path, std::uint32_t link_count) {
  dead_.insert(probe.id);
  return {.probe = probe.id,
          .path = path,
          .link_count = link_count,
          .has_lasted = dead_before_.contains(probe.id),
          .is_standing = probe.role == ProbeRole::standing,
          .since = evidence().now()};
}

void OutageDetector::observe(const Observation& observation) {
  const PlannedProbe& probe = *observation.probe;
  const ProbeResult& result = observation.measurement->result;
  // A flow that lost much before routing moved it has shown its outage once already.
  constexpr std::uint32_t telling_loss = 10;
  if (result.status == ProbeStatus::rerouted && result.sent - result.received >= telling_loss)
    dead_before_.insert(probe.id);
  if (result.status == ProbeStatus::no_route) {
    Hit hit = hit_of(probe, probe.path,
                     static_cast<std::uint32_t>(probe.path.size() + probe.reply_path.size()));
    hit.has_no_route = true;
    return record(crossings(probe.path, probe.reply_path), std::move(hit));
  }
  for_each_passage(observation, [&](const Passage& passage) {
    std::vector<Crossing>& crossed = crossings(passage.path, passage.more);
    // A standing train spans its round, so one that lost a part may have died since.
    if (probe.role == ProbeRole::standing && passage.lost > 0 && passage.lost < passage.sent)
      return;
    if (passage.lost < passage.sent) return record_clean(crossed, 1, passage.link_count());
    if (!passage.is_dead()) return;
    if (const auto traced = observation.measurement->traced_link_count;
        traced && passage.more.empty())
      sites().mark_trace_end(passage.path, *traced, crossed);
    Hit hit = hit_of(probe, passage.path, passage.link_count());
    constexpr std::uint32_t telling_train = 50;
    hit.has_lasted = hit.has_lasted || passage.sent >= telling_train;
    record(crossed, std::move(hit));
  });
}

}  // namespace fabricscope::diagnosing
