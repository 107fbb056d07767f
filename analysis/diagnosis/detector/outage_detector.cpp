#include "analysis/diagnosis/detector/outage_detector.h"

#include <algorithm>
#include <utility>

#include "analysis/diagnosis/detector/passages.h"

namespace fabricscope::diagnosing {

void OutageDetector::prepare(std::span<const Observation> /*standing*/) {
  dead_before_ = std::exchange(dead_, {});
}

std::vector<Cause> OutageDetector::causes() {
  std::vector<Cause> causes = explanation().causes;
  const std::vector<Hit>& hits = evidence().hits();
  // A dead link that returns after the standing trains leaves them dead and its follow-ups alive.
  const auto is_known = [&](SiteId site) {
    return !sites().is_node(site) && std::ranges::binary_search(known_links(), sites().link(site));
  };
  std::erase_if(causes, [&](const Cause& cause) {
    return !is_known(cause.fit.site) && std::ranges::all_of(cause.hits, [&](std::uint32_t hit) {
      return std::ranges::any_of(hits[hit].crossings, is_known, &Crossing::site);
    });
  });
  const auto is_unrouted = [&](std::uint32_t hit) { return hits[hit].has_no_route; };
  const auto is_detoured = [&](const Cause& cause) {
    return 2 * std::ranges::count_if(cause.hits, is_unrouted) >= std::ssize(cause.hits);
  };
  std::vector<bool> dies_elsewhere(hits.size());
  for (const Cause& cause : causes)
    if (cause.existence > 0.5 && !is_detoured(cause))
      for (const std::uint32_t hit : cause.hits) dies_elsewhere[hit] = !is_unrouted(hit);
  for (Cause& cause : causes)
    if (is_detoured(cause))
      std::erase_if(cause.hits, [&](std::uint32_t hit) { return dies_elsewhere[hit]; });
  return causes;
}

bool OutageDetector::has_carried(LinkId link) const {
  const SiteId site = sites().of_link(link);
  return sites().cables(sites().link(site)).size() == 1 &&
         evidence().exposure(site, evidence().now()).trains > 0 &&
         std::ranges::none_of(evidence().hits(), [&](const Hit& hit) {
           return std::ranges::count(hit.crossings, site, &Crossing::site) > 0;
         });
}

Hit OutageDetector::hit_of(const PlannedProbe& probe, const Path& path) {
  dead_.insert(probe.id);
  return {.path = path,
          .has_lasted = dead_before_.contains(probe.id),
          .is_standing = probe.role != ProbeRole::follow_up,
          .since = evidence().now()};
}

/// A site that only some packets cross neither kills a train nor is cleared by a live one.
std::vector<Crossing>& OutageDetector::certain_crossings(const PlannedProbe& probe, Way way) {
  std::vector<Crossing>& crossed = footprints().crossings(probe, way);
  std::erase_if(crossed, [](const Crossing& crossing) { return !crossing.is_certain(); });
  return crossed;
}

void OutageDetector::observe(const Observation& observation) {
  const PlannedProbe& probe = *observation.probe;
  const ProbeResult& result = observation.measurement->result;
  const std::optional<std::uint32_t> traced = observation.measurement->traced_link_count;
  // A flow that lost much before routing moved it has shown its outage once already.
  if (result.status == ProbeStatus::rerouted &&
      result.sent - result.answered() >= tuning().loss.telling_loss)
    dead_before_.insert(probe.id);
  if (result.status == ProbeStatus::no_route) {
    Hit hit = hit_of(probe, probe.path);
    hit.has_no_route = true;
    return record(probe, footprints().crossings(probe), std::move(hit));
  }
  if (result.status == ProbeStatus::ok && result.sent == 0 && traced >= probe.path.size())
    return record_clean(certain_crossings(probe, Way::request), 1);
  for_each_passage(observation, [&](const Passage& passage) {
    std::vector<Crossing>& crossed = certain_crossings(probe, passage.way);
    // A standing train spans its round, so one that lost a part may have died since.
    if (probe.role == ProbeRole::standing && passage.lost > 0 && passage.lost < passage.sent)
      return;
    if (passage.lost < passage.sent) return record_clean(crossed, 1);
    if (!passage.is_dead(tuning().loss)) return;
    // A hashed flow may have died on any of its paths.
    if (probe.footprint == Footprint::hashed || crossed.empty())
      footprints().crossings(probe, passage.way);
    if (traced && passage.way != Way::both && probe.footprint == Footprint::pinned)
      sites().mark_trace_end(passage.path(probe), *traced, crossed);
    Hit hit = hit_of(probe, passage.path(probe));
    hit.has_lasted = hit.has_lasted || passage.sent >= tuning().loss.telling_train;
    record(probe, crossed, std::move(hit));
  });
}

}  // namespace fabricscope::diagnosing
