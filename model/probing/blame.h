#pragma once

#include <algorithm>

#include "model/graph/topology.h"
#include "model/probing/diagnosis.h"

namespace fabricscope {

/// Whether a packet on this arc meets what the finding names.
inline bool blames(const Finding& finding, const Topology& topology, ArcId arc) {
  return std::ranges::count(finding.links, topology.link(link_of(arc)).name) > 0 ||
         finding.node == topology.node(topology.head(arc)).name;
}

/// The same cause at the same place. An incident whose blame changes is revised.
inline bool have_same_blame(const Finding& a, const Finding& b) {
  return a.kind == b.kind && a.links == b.links && a.node == b.node;
}

}  // namespace fabricscope
