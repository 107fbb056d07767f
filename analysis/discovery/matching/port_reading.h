#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/discovery/matching/wiring_graph.h"
#include "analysis/discovery/port_names.h"

namespace fabricscope::discovery {

struct PortReading {
  /// By found arc: the port that it leaves through, in lower case and in the plan's spelling. Empty
  /// where that is unknown.
  std::vector<std::string> ports;
  /// Those whose ports have names on both sides, but no way from one to the other.
  std::vector<NodeId> unread_switches;
};

/// Restates what LLDP heard in the port names of a plan. A switch may advertise `Eth2` for `swp2`,
/// so each node's names are read in the way that agrees with most of its planned cables: as they
/// are, by their numbers, or by their order.
PortReading read_ports(const Topology& found, const HeardPorts& heard, const Topology& plan,
                       const NodeMap& map);

/// Whether an arc leaves through this port, alone or in a group. The port is in lower case.
bool is_port_of(const Topology& plan, ArcId arc, std::string_view port);

}  // namespace fabricscope::discovery
