#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "model/routing/path_space.h"

namespace fabricscope {

/// How chips divide their ports between L1, within a cluster, and L2, between clusters.
struct PortSplit {
  /// What a chip has, wired or not.
  std::size_t port_count = 0;
  /// The largest on any chip.
  std::size_t l1_port_count = 0;
  std::size_t l2_port_count = 0;
  /// In the whole fabric.
  std::uint32_t l2_chip_count = 0;
  std::uint32_t relayed_chip_count = 0;
};

/// Nothing unless the endpoints are such chips.
std::optional<PortSplit> measure_port_split(const Fabric& fabric);

}  // namespace fabricscope
