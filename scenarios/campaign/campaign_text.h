#pragma once

#include "scenarios/campaign/campaign.h"

namespace fabricscope {

/// For people: each point's totals and its table by kind and severity, then the first misses.
std::string describe(const Campaign& campaign);

}  // namespace fabricscope
