#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/diagnosis/monitor.h"

namespace fabricscope::diagnosing {

const Tuning& tuning_of(const MonitorOptions& options);

/// How many packets each standing probe gets in a round. Under a budget they need not be whole
/// numbers, and go to the probes that even out the packets per link.
std::vector<double> packets_per_round(const Fabric& fabric, std::span<const PlannedProbe> probes,
                                      std::uint32_t round_count, const MonitorOptions& options);

/// The number of rounds for these probes; see planned_round_count.
std::uint32_t fit_round_count(std::span<const PlannedProbe> probes, const MonitorOptions& options);

}  // namespace fabricscope::diagnosing
