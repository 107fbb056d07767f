#include "topologies/metrics/port_split.h"

#include <algorithm>

#include "topologies/sg2262/cle_paths.h"

namespace fabricscope {

std::optional<PortSplit> measure_port_split(const Fabric& fabric) {
  if (fabric.topology->data().routing.kind != sg2262::routing_kind) return std::nullopt;
  const sg2262::ClePaths paths(fabric.topology);
  PortSplit split{.port_count = sg2262::port_count};
  for (const NodeId endpoint : fabric.topology->endpoints()) {
    const sg2262::Chip& chip = paths.wiring().chip(endpoint);
    split.l1_port_count = std::max(split.l1_port_count, chip.l1_ports.count());
    split.l2_port_count = std::max(split.l2_port_count, chip.l2_ports.count());
    split.l2_chip_count += chip.l2_ports.any();
    split.relayed_chip_count += paths.relay_of(endpoint).has_value();
  }
  return split;
}

}  // namespace fabricscope
