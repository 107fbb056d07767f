#pragma once

#include <vector>

#include "model/io/json_reader.h"
#include "model/probing/truth.h"
#include "sim/faults/fault_kind.h"

namespace fabricscope {

enum class FaultSite { link, switch_node, endpoint };

/// The kinds of finding that explain a fault rightly.
std::vector<FindingKind> causes_of(const FaultKind& kind, FaultSite site);

/// Reads a truth file. A fault written as in a scenario gets the causes that its kind implies.
Truth read_truth_with_causes(const JsonValue& json);

}  // namespace fabricscope
