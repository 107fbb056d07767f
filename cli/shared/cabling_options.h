#pragma once

#include <optional>
#include <string>

#include "cli/framework/command.h"
#include "scenarios/discover/discover_fabric.h"
#include "topologies/load.h"

namespace fabricscope {

/// `--expect`, `--expect-hccl-topo` and `--lldp`.
struct CablingOptions {
  std::optional<std::string> expect;
  std::optional<std::string> expect_hccl_topo;
  std::optional<std::string> lldp;

  /// Returns `--expect`.
  Option add_to(Command& command) {
    const Option option =
        command.text("--expect", expect, "The intended fabric, to take names from and compare with")
            .shown_as("FABRIC");
    command
        .text("--expect-hccl-topo", expect_hccl_topo, "The topology file of an expected rank table")
        .shown_as("FILE")
        .needs(option);
    command
        .text("--lldp", lldp, "A folder of LLDP dumps, for switch names, ports and parallel cables")
        .shown_as("DIR");
    return option;
  }

  /// Throws InputError.
  CablingRecords read() const {
    CablingRecords records;
    if (expect) records.expected = load_fabric({*expect, expect_hccl_topo}).topology;
    if (lldp) records.lldp = read_lldp_folder(*lldp);
    return records;
  }
};

}  // namespace fabricscope
