#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hw/cluster/cluster.h"
#include "hw/host/process.h"

namespace fabricscope::hw {

/// One word for a POSIX shell.
std::string shell_word(std::string_view text);
std::string shell_line(std::span<const std::string> words);

/// The command that runs a shell script on a host, by way of its relays. It holds no password.
std::vector<std::string> ssh_command(const Cluster& cluster, std::size_t host,
                                     const std::string& script);

/// Throws InputError where a host's password_env is not set.
void require_passwords(const Cluster& cluster);

/// Runs that command. Passwords reach ssh through its environment and an SSH_ASKPASS program.
ProcessResult run_over_ssh(const Cluster& cluster, std::size_t host, const std::string& script,
                           std::string input = {});

}  // namespace fabricscope::hw
