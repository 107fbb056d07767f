#include "cli/shared/live_options.h"

#include "model/basics/error.h"
#include "model/basics/text.h"
#include "scenarios/live/connect.h"

namespace fabricscope {
namespace {

Option add_period(Command& command, const std::string& name, std::chrono::seconds& target,
                  double unit_seconds, const std::string& help) {
  const auto store = [&target, unit_seconds](const std::string& text) {
    const auto count = parse_number(text);
    if (!count || *count < 0 || *count * unit_seconds > 1e9)
      throw InputError("expected a period from 0 to 30 years, found " + quote(text));
    target = std::chrono::seconds(static_cast<std::int64_t>(*count * unit_seconds));
  };
  return command.parsed(name, store, help).shown_as("X");
}

}  // namespace

void add_live_options(Command& command, LiveOptions& options) {
  command
      .text("--backend", options.backend,
            "What carries the probes (default sim, or the cluster file's)")
      .choices({"sim", "verbs", "udp", "ascend"});
  const Option cluster =
      command.text("--cluster", options.cluster_file, "Probe the real cluster of this file")
          .shown_as("FILE");
  command
      .text("--lldp", options.lldp_folder, "LLDP dumps that name the cluster's switches and ports")
      .shown_as("DIR")
      .needs(cluster);
  command
      .flag("--forever", options.forever, "Monitor until stopped, and print findings as JSON lines")
      .needs(cluster);
  command
      .text("--history", options.history_file,
            "Keep the rounds in this SQLite file, and resume from it (with --forever, by default "
            "DIR/history.sqlite)")
      .shown_as("FILE")
      .needs(cluster);
  add_period(command, "--keep-rounds-hours", options.retention.rounds, 3600,
             "How long the history keeps measurements (default 24)")
      .needs(cluster);
  add_period(command, "--keep-findings-days", options.retention.summaries, 86400,
             "How long the history keeps cleared findings and baselines (default 90)")
      .needs(cluster);
  command
      .text("--metrics", options.metrics_address,
            "Serve metrics and the current report here; a bare port is on loopback")
      .shown_as("[ADDRESS:]PORT")
      .needs(cluster);
  const Option counters = command
                              .text("--switch-counters", options.switch_counters_url,
                                    "Read the switch ports' counters from this Prometheus server")
                              .shown_as("URL")
                              .needs(cluster);
  command
      .text("--switch-queries", options.switch_queries_file,
            "Its labels and queries, where they are not snmp_exporter's")
      .shown_as("FILE")
      .needs(counters);
  command.text("--workload", options.workload, "Simulate how much each finding slows this workload")
      .shown_as("FILE")
      .needs(cluster);
}

bool is_live(const LiveOptions& options) {
  const bool has_cluster = !options.cluster_file.empty();
  const bool has_transport = !options.backend.empty() && options.backend != "sim";
  if (has_cluster || has_transport) require_live_build();
  if (has_cluster && options.backend == "sim")
    throw InputError(
        "--backend sim probes no cluster; choose verbs, udp or ascend, or leave out --cluster");
  if (!has_cluster && has_transport)
    throw InputError("--backend " + options.backend +
                     " needs --cluster FILE, which `fabricscope cluster init` writes");
  const bool has_history = options.history_file || (options.forever && options.output);
  if (!has_history && options.retention != Retention())
    throw InputError("there is no history to keep anything in; add --history FILE");
  return has_cluster;
}

void add_absent_live_command(Command& root, const std::string& name) {
  Command command = root.subcommand(name, "Not in this build, which only simulates");
  command.ignore_arguments();
  command.action([] {
    require_live_build();
    return ExitCode::bad_input;
  });
}

}  // namespace fabricscope
