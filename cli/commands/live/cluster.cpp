#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "cli/commands/live/cluster_option.h"
#include "hw/cluster/certificates.h"
#include "hw/cluster/deploy.h"
#include "hw/cluster/host_list.h"
#include "hw/control/survey.h"
#include "hw/host/diagnostics.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/json_writer.h"
#include "model/io/text_table.h"

namespace fabricscope {
namespace {

struct ClusterArguments {
  ClusterSource source{.file = "cluster.json"};
  /// sshd turns connections away once more than 10 wait to log in, and relays see them all.
  std::uint32_t jobs = 8;
  bool dry_run = false;
  bool over_ssh = false;
  bool restarts = false;
  bool accepts_new_keys = false;
  hw::CertificateOptions certificates;
  std::string diagnostic;
  std::optional<std::string> output;
  bool json = false;
};

/// Prints `{"host_count", "failed_count", "hosts": [{"name", ...}]}`.
void print_hosts_json(const hw::Cluster& cluster, std::size_t failed_count,
                      const std::function<void(JsonWriter&, std::size_t)>& write_members) {
  print(json_object([&](JsonWriter& json) {
    json.field("host_count", cluster.hosts.size());
    json.field("failed_count", failed_count);
    std::size_t index = 0;
    json.key("hosts").objects(cluster.hosts, [&](const hw::ClusterHost& host) {
      json.field("name", host.name);
      write_members(json, index++);
    });
  }));
}

ExitCode exit_for(std::size_t failed_count) {
  return failed_count == 0 ? ExitCode::done : ExitCode::run_failed;
}

ExitCode show_dry_run(const hw::Cluster& cluster, hw::RemoteAction action, bool as_json) {
  if (as_json)
    print_hosts_json(cluster, 0, [&](JsonWriter& json, std::size_t host) {
      json.field("command", hw::describe_action(cluster, host, action));
    });
  else
    for (std::size_t host = 0; host < cluster.hosts.size(); ++host)
      print(hw::describe_action(cluster, host, action) + "\n");
  return ExitCode::done;
}

/// An agent is of use only if the controller reaches it. One that was left running, and does not
/// answer though its relay does, is restarted.
void verify_deployment(const hw::Cluster& cluster, std::size_t width,
                       std::vector<ProcessResult>& results) {
  if (std::none_of(results.begin(), results.end(), [](auto& result) { return result.succeeded; }))
    return;
  std::vector<hw::AgentStatus> statuses;
  for (std::vector<std::size_t> silent;; silent.clear()) {
    statuses = hw::survey_agents(cluster);
    for (std::size_t host = 0; host < results.size(); ++host)
      if (const auto relay = cluster.hosts[host].relay; results[host].output == hw::left_running &&
                                                        !statuses[host].error.empty() &&
                                                        (!relay || statuses[*relay].error.empty()))
        silent.push_back(host);
    if (silent.empty()) break;
    auto again = hw::act_on_hosts(cluster, silent, hw::RemoteAction::restart, width);
    for (std::size_t at = 0; at < silent.size(); ++at) results[silent[at]] = std::move(again[at]);
  }
  for (std::size_t host = 0; host < results.size(); ++host) {
    for (const std::string& problem : statuses[host].problems)
      log_warning(cluster.hosts[host].name + ": " + problem);
    if (results[host].succeeded && !statuses[host].error.empty())
      results[host] = {.errors = "started, but out of reach: " + statuses[host].error};
  }
}

ExitCode act_over_ssh(const ClusterArguments& arguments, hw::RemoteAction action) {
  hw::Cluster cluster = arguments.source.load();
  if (auto& options = cluster.deploy.ssh_options; arguments.accepts_new_keys)
    options.insert(options.begin(), "StrictHostKeyChecking=accept-new");
  if (arguments.dry_run) return show_dry_run(cluster, action, arguments.json);
  std::vector<std::size_t> all(cluster.hosts.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<ProcessResult> results = hw::act_on_hosts(cluster, all, action, arguments.jobs);
  if (action == hw::RemoteAction::deploy || action == hw::RemoteAction::restart)
    verify_deployment(cluster, arguments.jobs, results);
  const std::size_t failed_count =
      std::count_if(results.begin(), results.end(), [](auto& result) { return !result.succeeded; });
  if (!arguments.accepts_new_keys && std::ranges::any_of(results, [](const ProcessResult& result) {
        return result.errors.find("Host key verification failed") != std::string::npos;
      }))
    log_warning("for hosts that ssh has not met before, add --accept-new-host-keys");
  const auto message = [&](std::size_t host) {
    const ProcessResult& result = results[host];
    return std::string(result.output.empty() ? result.errors : trim(result.output));
  };
  if (arguments.json)
    print_hosts_json(cluster, failed_count, [&](JsonWriter& json, std::size_t host) {
      json.field("succeeded", results[host].succeeded);
      json.field("message", message(host));
    });
  else
    for (std::size_t host = 0; host < results.size(); ++host)
      print(fmt::format("{}: {}\n", cluster.hosts[host].name, message(host)));
  return exit_for(failed_count);
}

void write_agent_status(JsonWriter& json, const hw::AgentStatus& status) {
  json.field("up", status.error.empty());
  json.field_if_set("error", status.error);
  json.field("problems", status.problems);
  json.key("devices").objects(status.nics, [&](const hw::NicStatus& nic) {
    json.field("name", nic.device);
    json.field("address", nic.address);
    json.field("steering", nic.steering);
    json.field("timestamps", nic.timestamps);
  });
  json.field("sent_count", status.sent_count);
  json.field("answered_count", status.answered_count);
  json.field("malformed_count", status.malformed_count);
  json.field("unexpected_count", status.unexpected_count);
  json.field("rate_limited_count", status.rate_limited_count);
}

ExitCode show_cluster_status(const ClusterArguments& arguments) {
  if (arguments.over_ssh || arguments.dry_run)
    return act_over_ssh(arguments, hw::RemoteAction::inspect);
  const hw::Cluster cluster = arguments.source.load();
  const std::vector<hw::AgentStatus> statuses = hw::survey_agents(cluster);
  std::size_t failed_count = 0;
  std::vector<std::vector<std::string>> rows{{"host", "agent", "devices", "dropped", "notes"}};
  for (std::size_t host = 0; host < statuses.size(); ++host) {
    const hw::AgentStatus& status = statuses[host];
    if (!status.error.empty() || !status.problems.empty()) ++failed_count;
    rows.push_back({cluster.hosts[host].name, status.error.empty() ? "up" : "down",
                    std::to_string(status.nics.size()),
                    std::to_string(status.malformed_count + status.unexpected_count +
                                   status.rate_limited_count),
                    status.error + join(status.problems, "; ")});
  }
  if (arguments.json)
    print_hosts_json(cluster, failed_count, [&](JsonWriter& json, std::size_t host) {
      write_agent_status(json, statuses[host]);
    });
  else
    print(format_table(rows));
  return exit_for(failed_count);
}

ExitCode make_certificates(const ClusterArguments& arguments) {
  const hw::Cluster cluster = arguments.source.load();
  const std::uint32_t count = hw::issue_certificates(cluster, arguments.certificates);
  print(arguments.json ? json_object([&](JsonWriter& json) { json.field("issued_count", count); })
                       : fmt::format("Issued {} in {}.\n", count_of(count, "certificate"),
                                     cluster.tls_directory.value_or("")));
  return ExitCode::done;
}

ExitCode collect_diagnostic(const ClusterArguments& arguments) {
  const hw::Cluster cluster = arguments.source.load();
  if (arguments.output) make_directory(*arguments.output);
  const auto outputs = hw::run_diagnostic_on_hosts(cluster, arguments.diagnostic);
  const char* extension = arguments.diagnostic == "lldp" ? ".json" : ".txt";
  const auto put = [&](const std::string& owner, const char* ending, const std::string& text) {
    if (arguments.output)
      write_file(join_path(*arguments.output, owner + ending), text);
    else if (!arguments.json)
      print(fmt::format("== {}\n{}", owner, text));
  };
  std::size_t failed_count = 0;
  for (std::size_t host = 0; host < outputs.size(); ++host) {
    const std::string& name = cluster.hosts[host].name;
    if (!outputs[host].error.empty()) {
      log_error(name + ": " + outputs[host].error);
      ++failed_count;
    } else if (outputs[host].device_outputs.empty()) {
      put(name, extension, outputs[host].output);
    }
    for (const auto& [device, text] : outputs[host].device_outputs) {
      hw::require_host_name(device);
      put(join_path(name, device), ".txt", text);
    }
  }
  if (arguments.json)
    print_hosts_json(cluster, failed_count, [&](JsonWriter& json, std::size_t host) {
      json.field_if_set("error", outputs[host].error);
      json.field("output", outputs[host].output);
      if (outputs[host].device_outputs.empty()) return;
      json.key("device_outputs").object([&] {
        for (const auto& [device, text] : outputs[host].device_outputs) json.field(device, text);
      });
    });
  return exit_for(failed_count);
}

}  // namespace

void add_cluster_command(Command& root) {
  Command cluster =
      root.subcommand("cluster", "Set up and look after the agents of a real cluster");
  auto& arguments = cluster.state<ClusterArguments>();
  const auto add = [&](const char* name, const char* description, std::function<ExitCode()> run) {
    Command command = cluster.subcommand(name, description);
    add_cluster_option(command, arguments.source);
    command.json_flag(arguments.json);
    command.action(std::move(run));
    return command;
  };
  Command deploy = add("deploy", "Install and start the agents over ssh", [&] {
    return act_over_ssh(arguments,
                        arguments.restarts ? hw::RemoteAction::restart : hw::RemoteAction::deploy);
  });
  Command status = add("status", "Show each agent and its devices",
                       [&] { return show_cluster_status(arguments); });
  Command stop = add("stop", "Stop the agents over ssh",
                     [&] { return act_over_ssh(arguments, hw::RemoteAction::stop); });
  for (Command* command : {&deploy, &status, &stop}) {
    command->flag("--dry-run", arguments.dry_run, "Print the ssh commands, and contact nothing");
    command->integer("--jobs", arguments.jobs, 1, 256, "Hosts to log in to at once");
    command->flag("--accept-new-host-keys", arguments.accepts_new_keys,
                  "Trust and save the key of a host that ssh does not know yet");
  }
  deploy.flag("--restart", arguments.restarts,
              "Also restart the agents that are healthy and up to date");
  add_live_backend_option(deploy, arguments.source);
  add_live_backend_option(status, arguments.source);
  status.flag("--ssh", arguments.over_ssh, "Log in, and show each agent's process and log");

  Command certs = add("certs", "Make the certificates that are missing or about to expire",
                      [&] { return make_certificates(arguments); });
  certs.integer("--days", arguments.certificates.valid_days, 31, 3650, "How long they are valid");
  certs.flag("--renew", arguments.certificates.renew, "Replace all but the authority's");

  Command diagnostic = add("diagnostic", "Run one of a fixed list of commands on every host",
                           [&] { return collect_diagnostic(arguments); });
  diagnostic.text("NAME", arguments.diagnostic, "What to run")
      .choices(hw::diagnostic_names())
      .required();
  add_live_backend_option(diagnostic, arguments.source);
  diagnostic.text("-o,--output", arguments.output, "Write a file for each host here")
      .shown_as("DIR");
}

}  // namespace fabricscope
