#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "hw/cluster/cluster.h"
#include "model/basics/process.h"

namespace fabricscope::hw {

enum class RemoteAction {
  /// Installs the agent for the host's architecture with its certificate, and starts it in place of
  /// one that runs, unless that one is the same in all of these and in its options.
  deploy,
  /// The same in any case.
  restart,
  /// Says whether the agent's process runs, with the end of its log.
  inspect,
  stop,
};

/// What `act_on_hosts` would run for one host, as a line for a shell.
std::string describe_action(const Cluster& cluster, std::size_t host, RemoteAction action);

/// The output of a `deploy` that changed nothing.
inline constexpr std::string_view left_running = "left running";

/// Acts on these hosts over ssh, `width` at a time, and returns a result for each.
std::vector<ProcessResult> act_on_hosts(const Cluster& cluster, std::span<const std::size_t> hosts,
                                        RemoteAction action, std::size_t width);

}  // namespace fabricscope::hw
