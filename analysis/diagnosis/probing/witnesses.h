#pragma once

#include <span>
#include <vector>

#include "analysis/diagnosis/probing/prober.h"

namespace fabricscope::diagnosing {

/// Sprayed packets go around a dead link without a sign, once routing has. So traces watch the
/// links that only sprayed probes cross: each witness is a path that a trace took, kept because it
/// showed a new link. There are none where traces do not keep to a path. Links that no trace showed
/// get witnesses without ports. All have the id 0.
std::vector<PlannedProbe> find_witnesses(std::span<const PlannedProbe> standing, Prober& prober);

}  // namespace fabricscope::diagnosing
