#pragma once

#include <span>

#include "analysis/discovery/matching/differences.h"
#include "model/graph/topology.h"
#include "model/probing/probe_backend.h"

namespace fabricscope::rewiring {

/// Makes a topology of edited data, in which all that stays keeps its name. These links and nodes
/// go, and so does a switch that is left with no link.
Topology finish_edit(TopologyData data, std::span<const LinkId> links,
                     std::span<const NodeId> nodes);

/// The topology with exactly these endpoints, at these addresses. New ones have no link yet.
/// Nothing where it has them already.
std::optional<Topology> with_endpoints(const Topology& known,
                                       std::span<const EndpointInfo> endpoints);

/// The planned cables that a wiring lacks between nodes which have the plan's names.
std::vector<CablingDifference> missing_by_name(const Topology& known, const Topology& expected);

/// Adds the cables that a cabling plan has and discovery missed, as unseen links, with any switch
/// that only they lead to. Cables within a tier are left out: routes seldom use those.
Topology with_missing_links(const Topology& found, const Topology& expected,
                            std::span<const CablingDifference> differences);

}  // namespace fabricscope::rewiring
