#include "model/graph/ports.h"

#include <algorithm>

#include "model/basics/sort_unique.h"
#include "model/basics/text.h"

namespace fabricscope {

std::vector<std::string_view> tail_ports(const Topology& topology, ArcId arc) {
  const std::string& ports = topology.head_port(opposite(arc));
  return ports.empty() ? std::vector<std::string_view>() : split(ports, ',');
}

bool is_counted_port(const Topology& topology, ArcId arc, std::string_view port) {
  if (port.empty() || port == topology.link(link_of(arc)).name ||
      topology.arcs_from(topology.tail(arc)).size() == 1)
    return true;
  const auto ports = tail_ports(topology, arc);
  return std::ranges::find_first_of(ports, split(port, ',')) != ports.end();
}

std::vector<LinkId> links_sharing_ports(const Topology& topology, LinkId link) {
  std::vector<LinkId> sharing;
  for (const ArcId arc : {forward_arc(link), backward_arc(link)}) {
    const auto own = tail_ports(topology, arc);
    if (own.empty()) continue;
    for (const ArcId other : topology.arcs_from(topology.tail(arc))) {
      const auto ports = tail_ports(topology, other);
      const auto shared = std::find_first_of(ports.begin(), ports.end(), own.begin(), own.end());
      if (other != arc && shared != ports.end()) sharing.push_back(link_of(other));
    }
  }
  sort_unique(sharing);
  return sharing;
}

}  // namespace fabricscope
