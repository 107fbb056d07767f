#include "scenarios/live/live_run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <map>

#include "analysis/diagnosis/wording.h"
#include "hw/cluster/cluster_file.h"
#include "hw/control/controller.h"
#include "hw/host/stop_signal.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/diagnosis_file.h"
#include "scenarios/discover/discover_fabric.h"
#include "scenarios/live/live_metrics.h"
#include "scenarios/run/probe_run.h"
#include "scenarios/run/run_file.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {
namespace {

/// Baselines are means over a day, so reading them each round would be wasted work.
constexpr std::uint32_t rounds_between_baselines = 60;
/// An endless run leaves only its latest rounds in its folder; the history has the rest.
constexpr std::uint32_t exported_round_limit = 200;
/// An NPU takes seconds over a trace.
constexpr std::uint32_t npu_retrace_rounds = 60;

void fit_to_cluster(Scenario& scenario, const hw::ProbeSettings& settings, bool forever) {
  MonitorOptions& monitor = scenario.monitor;
  if (monitor.timeout < hw::shortest_guarded_timeout)
    throw InputError(fmt::format(
        "{}: timeout_ms: on a cluster it must be {} or more, or a busy host would look like loss",
        scenario.file_name, hw::shortest_guarded_timeout.count()));
  if (forever && (monitor.rounds || monitor.packet_budget))
    throw InputError(scenario.file_name +
                     ": rounds and packet_budget end a run; remove them, or leave out --forever");
  monitor.forever = forever;
  if (settings.transport == hw::TransportKind::ascend && monitor.retrace_rounds == 1)
    monitor.retrace_rounds = npu_retrace_rounds;
  if (!monitor.packets_per_probe) monitor.packets_per_probe = settings.packets_per_probe;
  if (!monitor.rounds && !forever) monitor.rounds = settings.rounds;
}

std::vector<EndpointInfo> endpoints_of(const Topology& topology) {
  std::vector<EndpointInfo> endpoints;
  for (const NodeId id : topology.endpoints()) {
    const Node& node = topology.node(id);
    if (!node.addresses.empty())
      endpoints.push_back({node.name, node.server, node.device, {{0, node.addresses.front()}}});
  }
  return endpoints;
}

std::string finding_line(std::string_view event, const Finding& finding, std::uint32_t round,
                         Instant time) {
  return single_line(json_object([&](JsonWriter& json) {
    json.format("fabricscope.finding");
    json.field("event", event);
    json.field("round", round);
    json.field("time_ns", time);
    json.field("summary", headline(finding));
    write_finding_members(json, finding);
  }));
}

class LiveRun {
 public:
  /// Opens all that can be refused before any agent is contacted.
  LiveRun(Scenario scenario, const LiveOptions& options)
      : scenario_(std::move(scenario)),
        options_(options),
        cluster_(hw::load_cluster(options.cluster_file, options.backend)),
        records_{scenario_.fabric.topology} {
    fit_to_cluster(scenario_, cluster_.probe, options.forever);
    if (options.lldp_folder) records_.lldp = read_lldp_folder(*options.lldp_folder);
    if (options.metrics_address) metrics_.emplace(*options.metrics_address);
    if (options.output) make_directory(*options.output);
    std::optional<std::string> history_file = options.history_file;
    if (!history_file && options.forever && options.output)
      history_file = join_path(*options.output, "history.sqlite");
    if (!history_file) return;
    check_writable_file(*history_file);
    // SQLite would open it for reading, and fail only after the first round.
    if (path_exists(*history_file) && access(history_file->c_str(), W_OK) != 0)
      fail_to_write(*history_file, errno);
    history_.emplace(*history_file, History::Access::append, options.retention);
  }

  LiveResult run() {
    const auto known = history_ ? history_->topology() : nullptr;
    hw::Controller controller(cluster_, known ? endpoints_of(*known) : std::vector<EndpointInfo>());
    const Fabric fabric = known ? recall(*known, controller) : discover_cluster(controller);
    if (options_.link) scenario_.monitor.focus = fabric.topology->link_named(*options_.link);
    std::optional<RunFiles> files;
    if (options_.output && !history_) files.emplace(fabric, scenario_);

    std::optional<hw::StopSignal> stop;
    const auto before_rounds = [&](CheckedMonitor& monitor) {
      if (known) resume(monitor, fabric);
      if (!doubts_.empty())
        monitor.add_note(
            {"incomplete", "the discovered wiring may be incomplete: " + join(doubts_, "; ")});
      stop.emplace();
      log_info(fmt::format("probing {}", count_of(fabric.topology->link_count(), "link")));
    };
    const auto after_round = [&](const RoundReport& report, const CheckedMonitor& monitor) {
      if (files) files->add(report.record);
      take_round(report, monitor, controller);
      return !stop->wait_for({});
    };
    Diagnosis diagnosis = probe_fabric(fabric, standing_plan(scenario_, fabric), controller,
                                       scenario_, {before_rounds, after_round});
    LiveResult result{std::move(diagnosis), scenario_.monitor.focus};
    if (options_.output) {
      result.files = files ? files->take() : stored_files(fabric).take();
      result.files.add_json("run.json", run_json(scenario_, name_of(cluster_.probe.transport)));
    }
    return result;
  }

 private:
  Fabric discover_cluster(ProbeBackend& backend) {
    log_info("discovering the fabric of " + count_of(backend.endpoints().size(), "NIC"));
    const DiscoveredFabric found =
        survey_fabric(backend, {.seed = scenario_.monitor.seed}, records_);
    for (const CablingDifference& difference : found.differences) log_warning(describe(difference));
    if (!found.complete) doubts_ = found.warnings;
    if (history_) history_->start(found.fabric.topology);
    return found.fabric;
  }

  /// A fresh discovery would not see a link that is down now, and would forget it.
  static Fabric recall(const Topology& known, ProbeBackend& backend) {
    log_info("the fabric and its names come from the history; a new history discovers them afresh");
    std::vector<std::string> strangers;
    for (const EndpointInfo& endpoint : backend.endpoints())
      if (!known.find_node(endpoint.name)) strangers.push_back(endpoint.name);
    if (!strangers.empty())
      log_warning(fmt::format("the history lacks {}, such as {}; start a new one to probe them",
                              count_of(strangers.size(), "NIC"), strangers.front()));
    return make_fabric(known);
  }

  void resume(CheckedMonitor& monitor, const Fabric& fabric) {
    if (!history_) return;
    StoredRounds stored = history_->latest_rounds(resume_round_count);
    stored.plan.topology = fabric.topology;
    const std::vector<Finding> findings = history_->findings();
    monitor.resume(stored.plan, stored.rounds, findings);
    for (const Finding& finding : findings)
      if (finding.open) incidents_[finding.id] = finding;
    log_info(fmt::format("resuming after round {}", history_->span().last_round));
  }

  /// The incidents that were open in this round, as they stand at its end.
  std::vector<Finding> current_incidents(const RoundReport& report, const Diagnosis& diagnosis) {
    for (const Finding& finding : diagnosis.findings)
      if (incidents_.contains(finding.id)) incidents_[finding.id] = finding;
    for (const auto* changed : {&report.opened, &report.revised, &report.cleared})
      for (const Finding& finding : *changed) incidents_[finding.id] = finding;
    std::vector<Finding> current;
    for (const auto& [id, finding] : incidents_) current.push_back(finding);
    std::erase_if(incidents_, [](const auto& entry) { return !entry.second.open; });
    return current;
  }

  void take_round(const RoundReport& report, const CheckedMonitor& monitor,
                  const hw::Controller& controller) {
    const Instant time = controller.now();
    const std::uint32_t round = report.record.round;
    // Findings go out before the round is stored: a crash between may repeat one, but loses none.
    for (const auto& [event, findings] : {std::pair{"opened", &report.opened},
                                          {"revised", &report.revised},
                                          {"cleared", &report.cleared}})
      for (const Finding& finding : *findings) {
        log_info(fmt::format("round {}: {}: {}", round, event, headline(finding)));
        if (options_.on_finding) options_.on_finding(finding_line(event, finding, round, time));
      }
    if (history_ || metrics_) {
      const Diagnosis diagnosis = monitor.diagnosis();
      const std::vector<Finding> findings = current_incidents(report, diagnosis);
      if (history_) history_->append(report.record, time, findings, diagnosis.links);
      if (history_ && metrics_ && (baselines_.empty() || round % rounds_between_baselines == 0))
        baselines_ = history_->baseline_delays_ns();
      if (metrics_)
        metrics_->publish(monitoring_metrics({diagnosis, findings, baselines_, cluster_.hosts,
                                              controller.agents_up(), round, time}));
    }
    ++round_count_;
    log_debug(fmt::format("round {} is done", round));
  }

  RunFiles stored_files(const Fabric& fabric) const {
    RunFiles files(fabric, scenario_);
    if (!history_) return files;
    const std::uint32_t count =
        options_.forever ? std::min(round_count_, exported_round_limit) : round_count_;
    for (const RoundRecord& record : history_->latest_rounds(count).rounds) files.add(record);
    return files;
  }

  Scenario scenario_;
  const LiveOptions& options_;
  hw::Cluster cluster_;
  CablingRecords records_;
  /// What discovery left open.
  std::vector<std::string> doubts_;
  std::optional<hw::MetricsServer> metrics_;
  std::optional<History> history_;
  /// The open ones, by id.
  std::map<std::uint32_t, Finding> incidents_;
  std::vector<std::optional<double>> baselines_;
  std::uint32_t round_count_ = 0;
};

}  // namespace

LiveResult run_live(Scenario scenario, const LiveOptions& options) {
  return LiveRun(std::move(scenario), options).run();
}

}  // namespace fabricscope
