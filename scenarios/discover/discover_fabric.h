#pragma once

#include <memory>
#include <optional>

#include "analysis/discovery/discover.h"
#include "analysis/discovery/lldp/lldp_files.h"
#include "analysis/discovery/matching/differences.h"
#include "model/probing/probe_backend.h"
#include "model/routing/path_space.h"
#include "sim/backend/sim_options.h"

namespace fabricscope {

/// What an operator knows of the wiring besides the traces. Either may be absent.
struct CablingRecords {
  std::shared_ptr<const Topology> expected;
  std::optional<LldpRecords> lldp;
};

struct DiscoveredFabric {
  Fabric fabric;
  std::uint64_t trace_count = 0;
  /// As in Discovery.
  bool complete = true;
  std::vector<std::string> warnings;
  /// From the expected fabric, if there is one.
  std::vector<CablingDifference> differences;
};

/// Discovers the graph behind any backend, applies the records, recognises the family and derives
/// routes that agree with the traces. Logs the warnings. Throws RunError as discover does.
DiscoveredFabric survey_fabric(ProbeBackend& backend, const DiscoveryOptions& options,
                               const CablingRecords& records);

/// The same behind a simulation of a fabric, under the discovery's seed.
DiscoveredFabric survey_simulated(const Fabric& fabric, SimOptions simulation,
                                  const DiscoveryOptions& options, const CablingRecords& records);

}  // namespace fabricscope
