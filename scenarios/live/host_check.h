#pragma once

#include <string>
#include <vector>

#include "analysis/diagnosis/nic_check.h"
#include "hw/cluster/cluster.h"

namespace fabricscope {

struct HostChecks {
  /// By host and NIC.
  std::vector<NicCheck> nics;
  std::vector<std::string> warnings;
};

/// Tests every NIC of these hosts, asking only their agents and a few neighbours'. The wiring comes
/// from `cluster.fabric`. Throws InputError for a host that the cluster lacks, and RunError where
/// no agent at all answers.
HostChecks check_hosts(const hw::Cluster& cluster, const std::vector<std::string>& hosts);

}  // namespace fabricscope
