#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "model/graph/topology.h"

namespace fabricscope {

/// Links on a board and scale-up networks come with the accelerators.
inline bool is_bought(std::string_view role) { return role != "board" && role != "scale-up"; }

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

/// What a simulation must say where a switch has more ports than the radix, or else where
/// its links up do not divide evenly among its planes.
std::optional<std::string> switch_warning(const Topology& topology);

}  // namespace fabricscope
