#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "hw/cluster/cluster.h"
#include "model/basics/process.h"

namespace fabricscope::hw {

enum class RemoteAction {
  /// Installs the agent and its certificate, and starts it in place of one that runs.
  deploy,
  /// Says whether the agent's process runs, with the end of its log.
  inspect,
  stop,
};

/// What `act_on_hosts` would run for one host, as a line for a shell.
std::string describe_action(const Cluster& cluster, std::size_t host, RemoteAction action);

/// Acts on all hosts over ssh, `width` at a time, and returns a result for each.
std::vector<ProcessResult> act_on_hosts(const Cluster& cluster, RemoteAction action,
                                        std::size_t width);

}  // namespace fabricscope::hw
