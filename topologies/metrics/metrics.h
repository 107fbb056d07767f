#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/graph/topology.h"
#include "topologies/hardware/hardware.h"
#include "topologies/metrics/bisection.h"
#include "topologies/metrics/reach.h"

namespace fabricscope {

struct FabricMetrics {
  std::uint32_t endpoint_count = 0;
  std::uint32_t switch_count = 0;
  std::uint32_t link_count = 0;
  std::uint32_t plane_count = 0;
  std::map<std::string, std::uint32_t> link_count_by_role;
  Hardware hardware;
  Reach reach;
  /// What an endpoint can send, on average, without its scale-up network.
  double injection_gbps = 0;
  Bisection bisection;
  /// In a tree of switches, the most that endpoints can offer to a link between switches, over its
  /// rate. Elsewhere, the injection of half the endpoints over the bisection. Absent where that is
  /// zero.
  std::optional<double> oversubscription;
  /// Otherwise it is a lower bound, since the bisection is an upper one.
  bool oversubscription_exact = false;
};

double mean_injection_gbps(const Topology& topology);
FabricMetrics measure_fabric(const Topology& topology);

}  // namespace fabricscope
