#pragma once

#include <span>

#include "analysis/diagnosis/monitor.h"

namespace fabricscope {

/// What fresh flows say of the assumption behind a finding: that probes take the paths of their
/// traces.
enum class Audit {
  /// The finding does not rest on it.
  needless,
  holds,
  /// The fault did not show again, so nothing was learnt.
  open,
  /// Flows that traces show on the same path fared differently, or all on other paths as badly.
  fails,
};

/// Sends flows from many source ports between the ends of the probes that showed a finding. No
/// round is probed meanwhile, so it leaves open what it cannot settle by the deadline.
/// Beside other faults, flows that avoid this one need not fare better.
Audit audit_paths(const Fabric& fabric, ProbeBackend& backend, const MonitorOptions& options,
                  const Finding& finding, std::span<const PlannedProbe> evidence,
                  bool is_only_fault, Instant deadline);

}  // namespace fabricscope
