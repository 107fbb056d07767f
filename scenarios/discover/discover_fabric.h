#pragma once

#include "analysis/discovery/discover.h"
#include "model/path_space.h"
#include "model/probe_backend.h"

namespace fabricscope {

/// Discovers the graph behind any backend, recognises its family and derives its routes: a fabric
/// that is ready to plan on. Logs what could not be established. Throws RunError as discover does.
Fabric discover_fabric(ProbeBackend& backend, const DiscoveryOptions& options = {});

}  // namespace fabricscope
