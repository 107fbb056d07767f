#pragma once

#include <span>
#include <vector>

#include "analysis/report/plan_reach.h"
#include "model/io/json_writer.h"

namespace fabricscope::report {

/// What matters most where a page cannot hold every probe.
struct ProbeFocus {
  std::vector<ProbeId> cited;
  std::vector<LinkId> links;
};

/// The probes that a page holds, by ascending id: all of them, or within a budget the cited ones,
/// those across the links in focus, and then some across every other link.
std::vector<const PlannedProbe*> choose_probes(const PlanReach& reach,
                                               const ProbeFocus& focus = {});

/// The member `probes`. Its counts per link are those of the whole plan.
void write_probe_data(JsonWriter& json, const PlanReach& reach,
                      std::span<const PlannedProbe* const> chosen);

}  // namespace fabricscope::report
