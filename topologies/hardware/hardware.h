#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// What has to be bought.
struct Hardware {
  /// Of the fabric's radix. A larger switch counts as the non-blocking Clos network that it takes,
  /// and the small switches of a HammingMesh share one.
  std::uint64_t physical_switch_count = 0;
  /// Includes those inside such Clos networks.
  std::uint64_t cable_count = 0;
  std::uint32_t radix = 0;
  /// By the rate of a switch's fastest port, in Gb/s.
  std::map<double, std::uint64_t> switches;
  /// By role and rate. Includes those that are not bought.
  std::map<std::pair<std::string, double>, std::uint64_t> cables;
};

Hardware count_hardware(const Topology& topology);

/// What a simulation must say where a switch has more ports than the radix, and where its links up
/// do not divide evenly among its planes.
std::vector<std::string> switch_warnings(const Topology& topology);

}  // namespace fabricscope
