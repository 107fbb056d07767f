#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "hw/cluster/cluster.h"
#include "model/basics/process.h"

namespace fabricscope::hw {

/// The command that runs a shell script on a host, by way of its relays. It holds no password.
std::vector<std::string> ssh_command(const Cluster& cluster, std::size_t host,
                                     const std::string& script);

/// Throws InputError where a host's password_env is not set.
void require_passwords(const Cluster& cluster);

/// Runs that command. Passwords reach ssh through its environment and an SSH_ASKPASS program.
ProcessResult run_over_ssh(const Cluster& cluster, std::size_t host, const std::string& script,
                           std::string input = {});

}  // namespace fabricscope::hw
