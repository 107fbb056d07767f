#pragma once

#include <string>

#include "scenarios/compare/study.h"
#include "sim/traffic/result_text.h"
#include "sim/world/share.h"

namespace fabricscope {

/// What keeps all-to-all from being faster, as a clause. Its time is that which the endpoints' own
/// ports need, times three factors: for the mean link of the busiest one's role, for that busiest
/// link, and for the time in which even that is idle. The largest factor names the limit.
std::string all_to_all_limit(const Fabric& fabric, const Study& study,
                             const ResourceTally& wire_bytes, double time_ns);

/// Where a finished workload communicates longest, as a clause; empty where it never does.
std::string workload_limit(const TrafficReport& report);

}  // namespace fabricscope
