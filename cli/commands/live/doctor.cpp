#include <fmt/core.h>

#include "cli/commands/live/cluster_option.h"
#include "hw/ascend/npu_pinger.h"
#include "hw/cluster/host_list.h"
#include "hw/control/survey.h"
#include "model/basics/text.h"
#include "model/io/json_writer.h"
#include "model/io/text_table.h"

namespace fabricscope {
namespace {

struct DoctorArguments {
  ClusterSource source;
  std::vector<std::string> devices;
  bool json = false;
};

struct PlacedCheck : hw::HostCheck {
  /// Empty for this machine.
  std::string host;
};

std::vector<PlacedCheck> gather_checks(const DoctorArguments& arguments) {
  std::vector<PlacedCheck> checks;
  if (arguments.source.file.empty()) {
    const std::string& backend = arguments.source.backend;
    const auto kind = backend.empty() ? hw::TransportKind::verbs : hw::transport_named(backend);
    const hw::Exam exam{
        .kind = kind, .selectors = arguments.devices, .open_npu = [](const hw::Device& npu) {
          const hw::NpuPinger pinger("", npu, {});
        }};
    for (hw::HostCheck& check : hw::examine_machine(hw::Machine({}), exam))
      checks.push_back({std::move(check)});
    return checks;
  }
  const hw::Cluster cluster = arguments.source.load();
  auto host = cluster.hosts.begin();
  for (auto& own : hw::examine_hosts(cluster)) {
    for (hw::HostCheck& check : own) checks.push_back({std::move(check), host->name});
    ++host;
  }
  return checks;
}

/// For a cluster, the checks that passed are only counted.
std::string checks_table(const std::vector<PlacedCheck>& checks) {
  std::vector<std::vector<std::string>> rows;
  for (const PlacedCheck& check : checks) {
    if (!check.host.empty() && check.grade == "ok") continue;
    const char* separator = check.host.empty() || check.device.empty() ? "" : "/";
    rows.push_back({check.grade, check.host + separator + check.device, check.name, check.detail});
    if (!check.remedy.empty()) rows.push_back({"", "", "", "to mend: " + check.remedy});
  }
  return rows.empty() ? "" : format_table(rows);
}

ExitCode run_doctor(const DoctorArguments& arguments) {
  const std::vector<PlacedCheck> checks = gather_checks(arguments);
  std::size_t failed_count = 0;
  std::size_t warning_count = 0;
  for (const PlacedCheck& check : checks) {
    failed_count += check.grade == "failed" ? 1 : 0;
    warning_count += check.grade == "warning" ? 1 : 0;
  }
  if (arguments.json) {
    print(json_object([&](JsonWriter& json) {
      json.field("failed_count", failed_count);
      json.field("warning_count", warning_count);
      json.key("checks").objects(checks, [&](const PlacedCheck& check) {
        json.field_if_set("host", check.host);
        json.field_if_set("device", check.device);
        json.field("check", check.name);
        json.field("verdict", check.grade);
        json.field("detail", check.detail);
        json.field_if_set("remedy", check.remedy);
      });
    }));
  } else {
    print(checks_table(checks) + fmt::format("{}: {} failed, {}.\n",
                                             count_of(checks.size(), "check"), failed_count,
                                             count_of(warning_count, "warning")));
  }
  return failed_count == 0 ? ExitCode::done : ExitCode::check_failed;
}

}  // namespace

void add_doctor_command(Command& root) {
  Command command = root.subcommand(
      "doctor", "Check whether this host, or a whole cluster, is ready for probing");
  auto& arguments = command.state<DoctorArguments>();
  const Option cluster = add_cluster_option(command, arguments.source);
  add_live_backend_option(command, arguments.source);
  const auto store = [&](const std::string& list) {
    arguments.devices = hw::expand_device_list(list);
  };
  command.parsed("--devices", store, "Check only these, such as 'mlx5_[0-7]', or as in NCCL_IB_HCA")
      .shown_as("PATTERN")
      .excludes(cluster);
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_doctor(arguments); });
}

}  // namespace fabricscope
