#include "scenarios/score/causes.h"

#include "model/io/truth_file.h"
#include "sim/faults/fault_file.h"

namespace fabricscope {

std::vector<FindingKind> causes_of(const FaultKind& kind, FaultSite site) {
  if (kind.on_link && (site == FaultSite::link || !kind.on_node)) return {kind.on_link->cause};
  const FaultKind::NodeEffect& effect = kind.on_node.value();
  if (effect.role == NodeRole::forwarding && site == FaultSite::endpoint)
    return {effect.cause, FindingKind::endpoint};
  return {effect.cause};
}

Truth read_truth_with_causes(const JsonValue& json) {
  Truth truth = read_truth(json);
  const std::vector<JsonValue> items = json.at("faults").items();
  for (std::size_t index = 0; index < items.size(); ++index) {
    TrueFault& fault = truth.faults[index];
    if (!fault.causes.empty()) continue;
    const FaultKind& kind = read_fault_kind(items[index].at("kind"));
    fault.causes = causes_of(kind, fault.link.empty() ? FaultSite::switch_node : FaultSite::link);
    fault.is_event = fault.is_event || kind.is_host_event;
  }
  return truth;
}

}  // namespace fabricscope
