#pragma once

#include <vector>

#include "model/io/json_reader.h"
#include "model/probing/truth.h"
#include "sim/faults/fault.h"

namespace fabricscope {

enum class FaultSite { link, switch_node, endpoint };

/// The kinds of finding that explain a fault rightly.
std::vector<FindingKind> causes_of(FaultKind kind, FaultSite site);

/// Whether it is a host's trouble, which a monitor need not name and must not blame on a link.
bool is_host_event(FaultKind kind);

/// Reads a truth file. A fault written as in a scenario gets the causes that its kind implies.
Truth read_truth_with_causes(const JsonValue& json);

}  // namespace fabricscope
