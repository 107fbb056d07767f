#pragma once

#include <cstdint>
#include <vector>

#include "topologies/generators/spec.h"

namespace fabricscope::sg2262 {

/// How the chips of one cluster are wired to each other. L1 takes a chip's lowest ports, the
/// preferred dimension first.
struct L1Layout {
  struct Cable {
    std::uint32_t a;
    std::uint32_t a_port;
    std::uint32_t b;
    std::uint32_t b_port;
  };

  std::uint32_t chip_count = 0;
  /// Ports set aside on each chip. At the edge of a mesh some stay idle.
  std::uint32_t l1_port_count = 0;
  /// Whether they all go to the cluster's switch. Then there are no direct cables.
  bool switched = false;
  std::vector<Cable> cables;

  /// The first chip, then each time the one furthest from those chosen.
  std::vector<bool> spread_chips(std::uint32_t count) const;
};

/// These read a spec's keys, and refuse a layout that leaves fewer than `l2_port_count` ports.
L1Layout read_cube(generators::Spec& spec);
L1Layout read_direct_l1(generators::Spec& spec, std::uint32_t l2_port_count);
L1Layout read_switched_l1(generators::Spec& spec, std::uint32_t l2_port_count);

}  // namespace fabricscope::sg2262
