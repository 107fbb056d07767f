#pragma once

#include <string>
#include <vector>

#include "model/routing/path_space.h"
#include "topologies/sg2262/wiring.h"

/// The link between a chip's two dies. Each die holds half of the chip's data. Under CMAP, ports
/// are chosen whichever die that is, so half of what passes a port crosses the link. Under DMAP
/// each die uses its own ports, and nothing does.
namespace fabricscope::sg2262 {

/// Two for each chip, and none where the link is ample or unused.
std::vector<InnerLink> die_links(const Wiring& wiring);

/// What the times of traffic assume of that link.
std::vector<std::string> die_caveats(const Wiring& wiring);

}  // namespace fabricscope::sg2262
