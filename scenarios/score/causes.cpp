#include "scenarios/score/causes.h"

#include "model/io/truth_file.h"
#include "sim/faults/fault_file.h"

namespace fabricscope {

std::vector<FindingKind> causes_of(FaultKind kind, FaultSite site) {
  if (site != FaultSite::link && hits_forwarding(kind)) {
    if (site == FaultSite::endpoint) return {FindingKind::switch_fault, FindingKind::endpoint};
    return {FindingKind::switch_fault};
  }
  switch (kind) {
    case FaultKind::link_down:
      return {FindingKind::down};
    case FaultKind::link_flap:
      return {FindingKind::flap};
    case FaultKind::link_delay:
    case FaultKind::link_degrade:
      return {FindingKind::slow_link};
    case FaultKind::congestion:
      return {FindingKind::congestion};
    case FaultKind::pfc_storm:
      return {FindingKind::pfc};
    case FaultKind::endpoint_loss:
      return {FindingKind::endpoint};
    case FaultKind::host_slow:
      return {FindingKind::slow_host};
    case FaultKind::agent_restart:
      return {FindingKind::agent_down};
    default:
      return {FindingKind::loss};
  }
}

bool is_host_event(FaultKind kind) {
  return kind == FaultKind::host_slow || kind == FaultKind::agent_restart;
}

Truth read_truth_with_causes(const JsonValue& json) {
  Truth truth = read_truth(json);
  const std::vector<JsonValue> items = json.at("faults").items();
  for (std::size_t index = 0; index < items.size(); ++index) {
    TrueFault& fault = truth.faults[index];
    if (!fault.causes.empty()) continue;
    const FaultKind kind = read_fault_kind(items[index].at("kind"));
    fault.causes = causes_of(kind, fault.link.empty() ? FaultSite::switch_node : FaultSite::link);
    fault.is_event = fault.is_event || is_host_event(kind);
  }
  return truth;
}

}  // namespace fabricscope
