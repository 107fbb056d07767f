#include "hw/cluster/deploy.h"

#include <fmt/core.h>

#include <filesystem>

#include "hw/cluster/certificates.h"
#include "hw/cluster/ssh.h"
#include "hw/host/parallel.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/shell.h"
#include "model/io/files.h"

namespace fabricscope::hw {
namespace {

const std::string agent_program = "fabricscope-agent";

/// Sets $pid, which is empty unless that process works in this folder: ids are reused.
const std::string find_agent =
    R"(pid=$(cat agent.pid 2>/dev/null); [ "/proc/$pid/cwd" -ef . ] || pid=; )";
const std::string stop_agent =
    find_agent +
    R"(if [ -n "$pid" ]; then kill "$pid"; n=0; while [ "/proc/$pid/cwd" -ef . ]; do )"
    R"(n=$((n + 1)); [ $n -ne 100 ] || kill -9 "$pid"; [ $n -lt 200 ] || exit 1; sleep 0.1; done; )"
    R"(fi; rm -f agent.pid; )";
/// The agent writes its id once it listens.
const std::string await_agent =
    R"(n=0; until [ -s agent.pid ]; do n=$((n + 1)); )"
    R"(if [ $n -gt 600 ] || ! [ "/proc/$!/cwd" -ef . ]; then tail -n 5 agent.log >&2; exit 1; fi; )"
    R"(sleep 0.1; done; echo started)";

/// Each host has a folder of its own, since homes are often shared.
std::string remote_folder(const Cluster& cluster, const ClusterHost& host) {
  const std::string path = cluster.deploy.to_path + "/" + host.name;
  if (path.starts_with("~/")) return "\"$HOME\"/" + shell_word(path.substr(2));
  return shell_word(path.starts_with('/') ? path : "./" + path);
}

std::vector<std::string> agent_command(const Cluster& cluster, const ClusterHost& host) {
  // A host's own name often resolves to loopback there, so only an address is bound as it is.
  const std::string bound = IpAddress::parse(host.address) ? host.address : "::";
  std::vector<std::string> words{"./" + agent_program, "--listen",
                                 host_and_port(bound, host.agent_port), "--pid-file", "agent.pid"};
  if (cluster.tls_directory)
    words.insert(words.end(), {"--tls-dir", "."});
  else
    words.emplace_back("--insecure");
  if (host.is_relay) words.emplace_back("--relay");
  if (cluster.probe.payload_bytes > MachineOptions().max_payload_bytes)
    words.insert(words.end(), {"--max-payload-bytes", std::to_string(cluster.probe.payload_bytes)});
  const auto& extra = cluster.deploy.agent_arguments;
  words.insert(words.end(), extra.begin(), extra.end());
  return words;
}

std::string remote_script(const Cluster& cluster, const ClusterHost& host, RemoteAction action) {
  const std::string folder = remote_folder(cluster, host);
  if (action == RemoteAction::deploy)
    return fmt::format(
        "umask 077; mkdir -p {0} && cd {0} && tar -xmof - && ./{1} --version >/dev/null || exit 1; "
        "{2}setsid {3} >agent.log 2>&1 </dev/null & {4}",
        folder, agent_program, stop_agent, shell_line(agent_command(cluster, host)), await_agent);
  const std::string enter = "cd " + folder + " 2>/dev/null || { echo not installed; exit ";
  if (action == RemoteAction::stop)
    return enter + "0; }; " + stop_agent + R"([ -n "$pid" ] && echo stopped || echo not running)";
  return enter + "1; }; " + find_agent +
         R"([ -n "$pid" ] && echo running || echo not running; tail -n 5 agent.log; [ -n "$pid" ])";
}

std::string agent_folder(const Cluster& cluster) {
  const std::string& given = cluster.deploy.from_path;
  if (!given.empty() && path_exists(join_path(given, agent_program))) return given;
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

std::vector<std::string> pack_command(const Cluster& cluster, const ClusterHost& host) {
  std::vector<std::string> words{
      "tar", "-chf", "-", "-C", std::filesystem::absolute(agent_folder(cluster)), agent_program};
  if (cluster.tls_directory)
    words.insert(
        words.end(),
        {"-C", std::filesystem::absolute(host_tls_directory(*cluster.tls_directory, host.name)),
         "ca.pem", "cert.pem", "key.pem"});
  return words;
}

void require_agent_program(const Cluster& cluster) {
  const std::string folder = agent_folder(cluster);
  if (!path_exists(join_path(folder, agent_program)))
    throw InputError(
        fmt::format("{} is not in {}; set from_path to its folder", agent_program, folder));
  if (!cluster.deploy.from_path.empty() && folder != cluster.deploy.from_path)
    log_warning(
        fmt::format("from_path holds no {}; installing the one in {}", agent_program, folder));
}

ProcessResult act_on_host(const Cluster& cluster, std::size_t index, RemoteAction action) {
  const ClusterHost& host = cluster.hosts[index];
  ProcessResult archive;
  if (action == RemoteAction::deploy) {
    archive = run_process({.arguments = pack_command(cluster, host),
                           .timeout = std::chrono::minutes(1),
                           .output_limit_bytes = max_file_bytes});
    if (!archive.succeeded) return {.errors = archive.errors};
  }
  return run_over_ssh(cluster, index, remote_script(cluster, host, action),
                      std::move(archive.output));
}

}  // namespace

std::string describe_action(const Cluster& cluster, std::size_t host, RemoteAction action) {
  const std::string script = remote_script(cluster, cluster.hosts[host], action);
  std::string ssh = shell_line(ssh_command(cluster, host, script));
  if (action != RemoteAction::deploy) return ssh;
  return shell_line(pack_command(cluster, cluster.hosts[host])) + " | " + ssh;
}

std::vector<ProcessResult> act_on_hosts(const Cluster& cluster, RemoteAction action,
                                        std::size_t width) {
  require_passwords(cluster);
  if (action == RemoteAction::deploy) {
    require_agent_program(cluster);
    if (cluster.tls_directory) issue_certificates(cluster);
  }
  std::vector<ProcessResult> results(cluster.hosts.size());
  in_parallel(results.size(), width,
              [&](std::size_t host) { results[host] = act_on_host(cluster, host, action); });
  return results;
}

}  // namespace fabricscope::hw
