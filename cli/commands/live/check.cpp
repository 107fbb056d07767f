#include <fmt/core.h>

#include <algorithm>

#include "cli/commands/live/cluster_option.h"
#include "hw/cluster/host_list.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/json_writer.h"
#include "model/io/text_table.h"
#include "scenarios/live/host_check.h"

namespace fabricscope {
namespace {

struct CheckArguments {
  ClusterSource source;
  std::vector<std::string> hosts;
  std::optional<std::string> fabric;
  bool json = false;
};

std::string host_checks_json(const HostChecks& checks,
                             const std::vector<std::string>& failed_hosts) {
  return json_object([&](JsonWriter& json) {
    json.format("fabricscope.check");
    json.field("healthy", failed_hosts.empty());
    json.field("failed_hosts", failed_hosts);
    json.key("nics").objects(checks.nics, [&](const NicCheck& nic) {
      json.field("host", nic.host);
      json.field_if_set("endpoint", nic.endpoint);
      json.field("verdict", nic.verdict);
      json.field("detail", nic.detail);
      json.field("loss_rate", nic.loss_rate);
    });
    json.field("warnings", checks.warnings);
  });
}

/// The NICs that passed are only counted.
std::string host_checks_text(const HostChecks& checks,
                             const std::vector<std::string>& failed_hosts) {
  std::vector<std::vector<std::string>> rows;
  for (const NicCheck& nic : checks.nics)
    if (!nic.is_healthy())
      rows.push_back({nic.verdict, nic.endpoint.empty() ? nic.host : nic.endpoint, nic.detail});
  const std::string passed = count_of(checks.nics.size() - rows.size(), "NIC");
  if (rows.empty()) return fmt::format("Healthy: {} passed.\n", passed);
  return format_table(rows) +
         fmt::format("Not healthy: {}. {} passed.\n", some_of(failed_hosts), passed);
}

ExitCode run_check(const CheckArguments& arguments) {
  hw::Cluster cluster = arguments.source.load();
  cluster.fabric = arguments.fabric.value_or(cluster.fabric);
  const HostChecks checks = check_hosts(cluster, arguments.hosts);
  for (const std::string& warning : checks.warnings) log_warning(warning);
  std::vector<std::string> failed_hosts;
  for (const NicCheck& nic : checks.nics)
    if (!nic.is_healthy() && (failed_hosts.empty() || failed_hosts.back() != nic.host))
      failed_hosts.push_back(nic.host);
  print((arguments.json ? host_checks_json : host_checks_text)(checks, failed_hosts));
  return failed_hosts.empty() ? ExitCode::done : ExitCode::check_failed;
}

}  // namespace

void add_check_command(Command& root) {
  Command command = root.subcommand("check", "Test every NIC of some hosts, as before a job");
  auto& arguments = command.state<CheckArguments>();
  add_cluster_option(command, arguments.source).required();
  add_live_backend_option(command, arguments.source);
  const auto store = [&](const std::string& list) { arguments.hosts = hw::expand_host_list(list); };
  command.parsed("--hosts", store, "As Slurm lists them, such as 'gpu[001-004]'")
      .shown_as("LIST")
      .required();
  command
      .text("--fabric", arguments.fabric,
            "A monitor's URL, a history or a discovered topology, in place of the cluster file's")
      .shown_as("SOURCE");
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_check(arguments); });
}

}  // namespace fabricscope
