#include "scenarios/live/cluster_init.h"

#include <filesystem>

#include "cli/commands/live/cluster_option.h"
#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/io/json_writer.h"

namespace fabricscope {
namespace {

struct ClusterInitArguments {
  ClusterOutline outline;
  std::string output = "cluster.json";
  bool force = false;
  bool json = false;
};

ExitCode init_cluster(ClusterInitArguments& arguments) {
  // In the file, a relative path would mean one beside the file.
  std::string& key = arguments.outline.ssh_key;
  if (!key.empty() && !key.starts_with('~')) key = std::filesystem::absolute(key);
  const std::string text = cluster_file_text(arguments.outline);
  const std::size_t host_count = hw::read_cluster({arguments.output, text}).hosts.size();
  if (path_exists(arguments.output) && !arguments.force)
    throw InputError(arguments.output + " exists; choose another -o, or replace it with --force");
  write_file(arguments.output, text);
  print(arguments.json
            ? json_object([&](JsonWriter& json) { json.field("host_count", host_count); })
            : "Wrote " + arguments.output + " with " + count_of(host_count, "host") + ".\n");
  return ExitCode::done;
}

}  // namespace

void add_cluster_init_command(Command& root) {
  Command command =
      root.subcommand("cluster", "")
          .subcommand("init", "Write a cluster file from a host list or a rank table");
  auto& arguments = command.state<ClusterInitArguments>();
  ClusterOutline& outline = arguments.outline;
  command.text("--hosts", outline.hosts, "Hosts as Slurm lists them, such as 'gpu[001-512]'")
      .shown_as("LIST");
  command.text("--rank-table", outline.rank_table, "An HCCL rank table of any version")
      .shown_as("FILE");
  command
      .text("--devices", outline.devices,
            "Such as 'mlx5_[0-7]', 0-7, or as in NCCL_IB_HCA (default all)")
      .shown_as("PATTERN");
  command.text("--backend", outline.backend, "The transport").choices({"verbs", "udp", "ascend"});
  command.text("--user", outline.user, "The ssh user").shown_as("NAME");
  command.text("--ssh-key", outline.ssh_key, "The ssh key").shown_as("FILE");
  command.integer("--traffic-class", outline.traffic_class, 0, 255,
                  "The job's traffic class, as in NCCL_IB_TC or HCCL_RDMA_TC");
  command.integer("--hosts-per-relay", outline.hosts_per_relay, 2, hw::max_host_count,
                  "Reach each group of this many hosts through its first");
  command.text("-o,--output", arguments.output, "The file to write").shown_as("FILE");
  command.flag("--force", arguments.force, "Replace that file if it exists");
  command.json_flag(arguments.json);
  command.action([&arguments] { return init_cluster(arguments); });
}

}  // namespace fabricscope
