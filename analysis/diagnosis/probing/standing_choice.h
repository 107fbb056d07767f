#pragma once

#include <vector>

#include "analysis/diagnosis/probing/prober.h"

namespace fabricscope::diagnosing {

/// The probes of a run that concentrates on one link: those across it, and a few beside it as
/// controls. New ones have the id 0 and the role follow_up, and lack ports if they cannot be bound.
/// Throws InputError if no routable path crosses the link.
std::vector<PlannedProbe> probes_for_focus(const Plan& plan, LinkId link, Prober& prober);

/// Routable probes, in the same form, across the links that the plan misses and that no trace gets
/// across: links that were down before the plan was bound.
std::vector<PlannedProbe> probes_across_lost_links(const Plan& plan, Prober& prober);

/// Unbound one-way follow-ups through each forwarding endpoint that the plan never passes through.
/// A minimal plan sees every link from its two ends, and would miss drops in transit.
std::vector<PlannedProbe> probes_through_relays(const Plan& plan, Prober& prober);

}  // namespace fabricscope::diagnosing
