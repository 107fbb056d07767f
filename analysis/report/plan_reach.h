#pragma once

#include <span>
#include <vector>

#include "analysis/diagnosis/solver/footprints.h"

namespace fabricscope::report {

/// Where the packets of a plan's probes go, as the diagnosis sees it.
class PlanReach {
 public:
  /// `routes` may be null if all probes are pinned.
  PlanReach(const Plan& plan, std::shared_ptr<const PathSpace> routes);

  const Plan& plan() const { return plan_; }
  const diagnosing::Sites& sites() const { return sites_; }
  /// Each link that some of a probe's packets may cross, ascending. `probe` is one of the plan's
  /// own.
  std::span<const LinkId> links(const PlannedProbe& probe) const {
    return links_[&probe - plan_.probes.data()];
  }
  /// How often a packet of that way crosses a site on average.
  double crossing_count(const PlannedProbe& probe, diagnosing::Way way, diagnosing::SiteId site);
  /// Adds to each link its share of so many packets of that way.
  void deal(const PlannedProbe& probe, diagnosing::Way way, double packet_count,
            std::vector<double>& counts);

 private:
  const Plan& plan_;
  diagnosing::Sites sites_;
  diagnosing::Footprints footprints_;
  std::vector<std::vector<LinkId>> links_;
};

}  // namespace fabricscope::report
