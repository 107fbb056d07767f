#include "hw/cluster/deploy.h"

#include <fmt/core.h>

#include <filesystem>

#include "hw/cluster/agent_files.h"
#include "hw/cluster/certificates.h"
#include "hw/cluster/ssh.h"
#include "hw/host/parallel.h"
#include "model/basics/shell.h"
#include "model/basics/text.h"
#include "model/io/files.h"

namespace fabricscope::hw {
namespace {

const std::string notices_file = agent_program + ".notices";
/// A login over ssh does not run CANN's set_env.sh.
const std::string cann_environment =
    "LD_LIBRARY_PATH=/usr/local/Ascend/ascend-toolkit/latest/lib64:/usr/local/Ascend/cann/lib64:"
    "/usr/local/Ascend/driver/lib64/common:/usr/local/Ascend/driver/lib64/driver";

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
  std::vector<std::string> settings = cluster.deploy.environment;
  if (cluster.probe.transport == TransportKind::ascend)
    settings.insert(settings.begin(), cann_environment);
  if (!settings.empty()) settings.insert(settings.begin(), "env");
  words.insert(words.begin(), settings.begin(), settings.end());
  return words;
}

std::string install_script(const Cluster& cluster, const ClusterHost& host, const AgentFile& file,
                           const std::string& stamp) {
  const std::string rename =
      file.name == agent_program ? "" : fmt::format("mv -f {} {} && ", file.name, agent_program);
  return fmt::format(
      "umask 077; mkdir -p {0} && cd {0} && tar -xmof - && {1}./{2} --version >/dev/null || exit "
      "1; "
      "{3}echo {4} >agent.stamp; setsid {5} >agent.log 2>&1 </dev/null & {6}",
      remote_folder(cluster, host), rename, agent_program, stop_agent, shell_word(stamp),
      shell_line(agent_command(cluster, host)), await_agent);
}

std::string upkeep_script(const Cluster& cluster, const ClusterHost& host, RemoteAction action) {
  const std::string folder = remote_folder(cluster, host);
  const std::string enter = "cd " + folder + " 2>/dev/null || { echo not installed; exit ";
  if (action == RemoteAction::stop)
    return enter + "0; }; " + stop_agent + R"([ -n "$pid" ] && echo stopped || echo not running)";
  return enter + "1; }; " + find_agent +
         R"([ -n "$pid" ] && echo running || echo not running; tail -n 5 agent.log; [ -n "$pid" ])";
}

std::vector<std::string> pack_command(const Cluster& cluster, const ClusterHost& host,
                                      const AgentFile& file) {
  std::vector<std::string> words{"tar", "-chf", "-", "-C", file.folder, file.name};
  if (path_exists(join_path(file.folder, notices_file))) words.push_back(notices_file);
  if (cluster.tls_directory)
    words.insert(
        words.end(),
        {"-C", std::filesystem::absolute(host_tls_directory(*cluster.tls_directory, host.name)),
         "ca.pem", "cert.pem", "key.pem"});
  return words;
}

/// Differs for any two agents of a host that differ.
std::string stamp_of(const Cluster& cluster, const ClusterHost& host, const AgentFile& file) {
  const auto& tls = cluster.tls_directory;
  return digest_of(file.digest + shell_line(agent_command(cluster, host)) +
                   (tls ? file_bytes(host_tls_directory(*tls, host.name) + "/cert.pem") : ""));
}

ProcessResult install(const Cluster& cluster, std::size_t index, const AgentFiles& files,
                      RemoteAction action) {
  const ClusterHost& host = cluster.hosts[index];
  // A login may print lines of its own.
  ProcessResult look = run_over_ssh(
      cluster, index,
      "stamp=; if cd " + remote_folder(cluster, host) + " 2>/dev/null; then " + find_agent +
          R"([ -z "$pid" ] || stamp=$(cat agent.stamp 2>/dev/null); fi; echo; echo $(uname -m) $stamp)");
  const auto words = split_words(split(trim(look.output), '\n').back());
  if (!look.succeeded || words.empty()) return {.errors = look.errors};
  const AgentFile* const file = files.for_architecture(words.front());
  if (!file) return {.errors = files.how_to_get(words.front())};
  const std::string stamp = stamp_of(cluster, host, *file);
  if (action == RemoteAction::deploy && words.back() == stamp)
    return {true, std::string(left_running)};
  ProcessResult archive = run_process({.arguments = pack_command(cluster, host, *file),
                                       .timeout = std::chrono::minutes(1),
                                       .output_limit_bytes = max_file_bytes});
  if (!archive.succeeded) return {.errors = archive.errors};
  return run_over_ssh(cluster, index, install_script(cluster, host, *file, stamp),
                      std::move(archive.output));
}

bool installs(RemoteAction action) {
  return action == RemoteAction::deploy || action == RemoteAction::restart;
}

}  // namespace

std::string describe_action(const Cluster& cluster, std::size_t index, RemoteAction action) {
  const ClusterHost& host = cluster.hosts[index];
  if (!installs(action))
    return shell_line(ssh_command(cluster, index, upkeep_script(cluster, host, action)));
  const AgentFile file{AgentFiles(cluster.deploy).folder(), agent_program};
  return shell_line(pack_command(cluster, host, file)) + " | " +
         shell_line(ssh_command(cluster, index, install_script(cluster, host, file, "none")));
}

std::vector<ProcessResult> act_on_hosts(const Cluster& cluster, std::span<const std::size_t> hosts,
                                        RemoteAction action, std::size_t width) {
  require_passwords(cluster);
  AgentFiles files(cluster.deploy);
  if (installs(action)) {
    files.load();
    if (cluster.tls_directory) issue_certificates(cluster);
  }
  std::vector<ProcessResult> results(hosts.size());
  in_parallel(hosts.size(), width, [&](std::size_t at) {
    const std::size_t host = hosts[at];
    results[at] =
        installs(action)
            ? install(cluster, host, files, action)
            : run_over_ssh(cluster, host, upkeep_script(cluster, cluster.hosts[host], action));
  });
  return results;
}

}  // namespace fabricscope::hw
