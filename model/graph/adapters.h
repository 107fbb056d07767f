#pragma once

#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// The role of a cable of the out-of-band network, which carries no route of the fabric.
inline constexpr std::string_view management_role = "management";

/// Replaces each chosen node by an endpoint for each of its ports, named `HOST/PORT`, with the host
/// as its server and the port as its device. A cable with no port counts as a port, by its number.
/// A host with one port keeps its name. Management cables go to the first endpoint.
void split_into_adapters(TopologyData& data, const std::vector<bool>& is_host);

/// Removes the chosen nodes with their links. The others keep their order.
void remove_nodes(TopologyData& data, const std::vector<bool>& is_removed);

/// The pairs of arcs that leave one node through the same port, given the port that each arc
/// leaves through. An empty port is unknown.
std::vector<std::pair<ArcId, ArcId>> arcs_in_one_port(
    const Topology& topology, const std::function<std::string_view(ArcId)>& port_of);

}  // namespace fabricscope
