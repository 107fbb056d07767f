#include "hw/cluster/ssh.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdlib>

#include "model/basics/descriptor.h"
#include "model/basics/error.h"
#include "model/basics/shell.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

bool has_password(const SshLogin& login) {
  return !login.password.empty() || !login.password_env.empty();
}

std::string password_of(const ClusterHost& host) {
  if (!host.ssh.password.empty()) return host.ssh.password;
  const char* password = std::getenv(host.ssh.password_env.c_str());
  // The variable's name is left out, in case someone has put the password itself there.
  if (!password)
    throw InputError(host.name + ": the environment variable that password_env names is not set");
  return password;
}

/// ssh expands a single % in a ProxyCommand.
std::string double_percents(std::string_view text) {
  std::string result;
  for (const char letter : text) result.append(letter == '%' ? 2 : 1, letter);
  return result;
}

/// Up to the host's name. Of two values for an option ssh takes the first, so the user's come
/// first.
std::vector<std::string> ssh_options(const Cluster& cluster, const ClusterHost& host) {
  std::vector<std::string> words{"ssh"};
  const auto option = [&](const std::string& text) { words.insert(words.end(), {"-o", text}); };
  for (const std::string& text : cluster.deploy.ssh_options) option(text);
  option(fmt::format("ConnectTimeout={}", cluster.deploy.connect_timeout.count()));
  if (has_password(host.ssh)) {
    option("NumberOfPasswordPrompts=1");
    option("StrictHostKeyChecking=yes");
  } else {
    option("BatchMode=yes");
  }
  if (host.ssh.port != 0) words.insert(words.end(), {"-p", std::to_string(host.ssh.port)});
  if (!host.ssh.user.empty()) words.insert(words.end(), {"-l", host.ssh.user});
  if (!host.ssh.key_file.empty()) words.insert(words.end(), {"-i", host.ssh.key_file});
  if (!host.relay) return words;
  // ProxyJump would not hand the relay's key and options on.
  const ClusterHost& relay = cluster.hosts[*host.relay];
  const std::string proxy = shell_line(ssh_options(cluster, relay));
  option(fmt::format("ProxyCommand={} -W '[%h]:%p' -- {}", double_percents(proxy),
                     shell_word(relay.address)));
  return words;
}

}  // namespace

std::vector<std::string> ssh_command(const Cluster& cluster, std::size_t host,
                                     const std::string& script) {
  std::vector<std::string> words = ssh_options(cluster, cluster.hosts[host]);
  // The login shell may be of any kind, so it is only asked to start sh.
  words.insert(words.end(),
               {"-T", "--", cluster.hosts[host].address, "sh -c " + shell_word(script)});
  return words;
}

void require_passwords(const Cluster& cluster) {
  for (const ClusterHost& host : cluster.hosts)
    if (has_password(host.ssh)) password_of(host);
}

ProcessResult run_over_ssh(const Cluster& cluster, std::size_t host, const std::string& script,
                           std::string input) {
  ProcessSpec spec{.arguments = ssh_command(cluster, host, script),
                   .input = std::move(input),
                   .timeout = 4 * cluster.deploy.connect_timeout + std::chrono::minutes(2)};
  // ssh names the host in its prompt, unless an alias hides it: then it is taken for the last one.
  std::string cases;
  std::string fallback;
  for (const ClusterHost* hop : cluster.hops_to(host)) {
    if (!has_password(hop->ssh)) continue;
    const std::string variable = fmt::format("FABRICSCOPE_PASSWORD_{}", spec.environment.size());
    spec.environment.push_back(variable + "=" + password_of(*hop));
    cases += fmt::format("*@{}[\\'\\)]*) printenv {} ;;\n", shell_word(to_lower(hop->address)),
                         variable);
    if (hop == &cluster.hosts[host]) fallback = "*assword*) printenv " + variable + " ;;\n";
  }
  if (cases.empty()) return run_process(spec);

  // A file in memory leaves nothing behind, and runs where /tmp forbids it.
  const std::string program = "#!/bin/sh\ncase $1 in\n" + cases + fallback + "*) exit 1 ;;\nesac\n";
  const Descriptor file(memfd_create("askpass", MFD_CLOEXEC));
  if (!file || write(file.get(), program.data(), program.size()) != std::ssize(program))
    throw_errno("writing the SSH_ASKPASS program");
  spec.environment.insert(spec.environment.end(),
                          {fmt::format("SSH_ASKPASS=/proc/{}/fd/{}", getpid(), file.get()),
                           "SSH_ASKPASS_REQUIRE=force"});
  // Before version 8.4, ssh asks only where there seems to be a display.
  if (!std::getenv("DISPLAY")) spec.environment.emplace_back("DISPLAY=none");
  return run_process(spec);
}

}  // namespace fabricscope::hw
