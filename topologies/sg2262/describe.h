#pragma once

#include <optional>
#include <string>

#include "topologies/sg2262/cle_paths.h"

namespace fabricscope::sg2262 {

/// How the chips use their ports. Each count is the largest on any chip.
struct PortSplit {
  std::size_t l1_port_count = 0;
  std::size_t l2_port_count = 0;
  /// In the whole fabric.
  std::uint32_t l2_chip_count = 0;
  std::uint32_t relayed_chip_count = 0;
};

PortSplit port_split(const ClePaths& paths);

/// One chip's ports, registers, table and aggregation groups.
std::string cle_text(const ClePaths& paths, NodeId chip);
std::string cle_json(const ClePaths& paths, NodeId chip);

/// Why a chip or a switch forwards a frame for `dst` as it does.
std::string forwarding_reason(const ClePaths& paths, Place at, NodeId dst, PlaneId plane);

}  // namespace fabricscope::sg2262
