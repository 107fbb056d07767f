#pragma once

#include <string>
#include <string_view>

#include "scenarios/run/simulated_run.h"

namespace fabricscope {

/// The text of run.json: what was run on which backend and, for a simulation, how it scored.
std::string run_json(const Scenario& scenario, std::string_view backend,
                     const SimulatedRun* simulation = nullptr);

}  // namespace fabricscope
