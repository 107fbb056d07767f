#pragma once

#include "analysis/rewiring/known_wiring.h"

namespace fabricscope::rewiring {

/// Adds what a fresh discovery of some endpoints shows. A known link that it lacks may be down, and
/// stays, unless its port or its endpoint is now seen on another link.
Topology merge_wiring(const KnownWiring& known, const Topology& found);

}  // namespace fabricscope::rewiring
