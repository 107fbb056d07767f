#pragma once

#include <span>
#include <string>

#include "model/probing/plan.h"
#include "model/probing/probe.h"
#include "model/routing/path_space.h"

namespace fabricscope {

/// A table of each link's one-way delay and pass rate in each round, solved from that round's
/// standing probes alone. A cell is empty where they do not determine it.
std::string link_rounds_csv(const Plan& plan, std::span<const Measurement> measurements,
                            std::shared_ptr<const PathSpace> routes);

}  // namespace fabricscope
