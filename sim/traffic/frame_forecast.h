#pragma once

#include "model/routing/path_space.h"
#include "sim/traffic/program.h"
#include "sim/world/world_options.h"

namespace fabricscope {

/// About how many frame hops a program makes, with each distinct step taken once unless the options
/// are exact. 0 for the flow model.
double forecast_hop_count(const Fabric& fabric, const TrafficProgram& program,
                          const NetworkOptions& options);

/// The same for traffic that keeps every endpoint busy for so long.
double forecast_hop_count(const Fabric& fabric, Duration span);

/// Logs a warning where so many hops would take long.
void announce_long_play(double hop_count, const NetworkOptions& options);

}  // namespace fabricscope
