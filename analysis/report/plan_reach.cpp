#include "analysis/report/plan_reach.h"

#include <algorithm>

#include "model/basics/sort_unique.h"

namespace fabricscope::report {

PlanReach::PlanReach(const Plan& plan, std::shared_ptr<const PathSpace> routes)
    : plan_(plan),
      sites_(*plan.topology, {}),
      footprints_({plan.topology, std::move(routes)}, sites_) {
  for (const PlannedProbe& probe : plan.probes) {
    std::vector<LinkId>& links = links_.emplace_back();
    for (const diagnosing::LinkTerm& term : footprints_.links(probe))
      std::ranges::copy(sites_.cables(term.link), std::back_inserter(links));
    sort_unique(links);
  }
}

double PlanReach::crossing_count(const PlannedProbe& probe, diagnosing::Way way,
                                 diagnosing::SiteId site) {
  const std::vector<diagnosing::Crossing>& crossings = footprints_.crossings(probe, way);
  const auto found = std::ranges::find(crossings, site, &diagnosing::Crossing::site);
  return found == crossings.end() ? 0 : found->count;
}

void PlanReach::deal(const PlannedProbe& probe, diagnosing::Way way, double packet_count,
                     std::vector<double>& counts) {
  for (const diagnosing::Crossing& crossing : footprints_.crossings(probe, way)) {
    if (sites_.kind(crossing.site) != diagnosing::SiteKind::link) continue;
    const std::vector<LinkId> cables = sites_.cables(sites_.link(crossing.site));
    for (const LinkId cable : cables)
      counts[cable] += packet_count * crossing.count / static_cast<double>(cables.size());
  }
}

}  // namespace fabricscope::report
