#include "scenarios/live/live_run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/diagnosis/wording.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/diagnosis_file.h"
#include "scenarios/discover/discover_fabric.h"
#include "scenarios/live/cluster_link.h"
#include "scenarios/live/live_metrics.h"
#include "scenarios/live/status_site.h"
#include "scenarios/live/workload_cost.h"
#include "scenarios/run/probe_run.h"
#include "scenarios/run/run_file.h"
#include "scenarios/watch/edited_fabric.h"
#include "scenarios/watch/fabric_watch.h"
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
        link_(options.cluster_file, options.backend),
        records_{scenario_.fabric.topology} {
    fit_to_cluster(scenario_, link_.cluster().probe, options.forever);
    if (options.lldp_folder) records_.lldp = read_lldp_folder(*options.lldp_folder);
    if (options.switch_counters_url)
      link_.add_switch_counters(
          *options.switch_counters_url,
          options.switch_queries_file
              ? hw::read_switch_queries(JsonValue::read(*options.switch_queries_file))
              : hw::SwitchQueries());
    if (options.metrics_address) site_.emplace(*options.metrics_address);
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
    std::optional<hw::ReloadSignal> reload;
    if (options_.forever) reload.emplace();
    FabricWatch watch(first_fabric(), link_, scenario_, history_ ? &*history_ : nullptr);
    if (options_.workload) {
      cost_.emplace(*options_.workload, watch.fabric().topology);
      watch.on_finding([&](Finding& finding) {
        cost_->amend(finding, watch.fabric().topology, watch.finished());
      });
    }
    std::optional<RunFiles> files;
    if (options_.output && !history_) files.emplace(watch.fabric(), scenario_);
    const hw::StopSignal stop;
    log_info(fmt::format("probing {}", count_of(watch.fabric().topology->link_count(), "link")));
    try {
      while (!watch.finished() && (round_count_ == 0 || !stop.wait_for({}))) {
        link_.set_topology(watch.fabric().topology);
        if (reload && link_.reload(reload->take())) watch.reconnect();
        // The results need one whole round.
        if (round_count_ > 0) link_.controller().heed_stop();
        watch.retire(link_.cluster().retired_links);
        const WatchedRound round = watch.run_round();
        if (files) files->add(round.report.record);
        take_round(round, watch);
      }
    } catch (const hw::Stopped&) {
      log_debug("the round under way is left out");
    }
    LiveResult result{diagnosis_, scenario_.monitor.focus, is_blind()};
    if (options_.output) {
      result.files = files ? files->take() : stored_files().take();
      result.files.add_json("run.json", run_text());
    }
    return result;
  }

 private:
  /// A fresh discovery would not see a link that is down now, and would forget it.
  Fabric first_fabric() {
    const auto known = history_ ? history_->topology() : nullptr;
    link_.connect(known);
    if (known)
      log_info(fmt::format("resuming after round {}, with the history's wiring and names",
                           history_->span().last_round));
    Fabric fabric = known ? make_fabric(*known) : discover_cluster();
    if (options_.link) scenario_.monitor.focus = fabric.topology->link_named(*options_.link);
    link_.set_topology(fabric.topology);
    return fabric;
  }

  Fabric discover_cluster() {
    log_info("discovering the fabric of " + count_of(link_.endpoints().size(), "NIC"));
    const DiscoveredFabric found = survey_fabric(link_, {.seed = scenario_.monitor.seed}, records_);
    for (const CablingDifference& difference : found.differences) log_warning(describe(difference));
    if (!found.complete) doubts_ = found.warnings;
    return records_.expected && !scenario_.plan_file
               ? with_planned_links(found.fabric, found.differences, *records_.expected)
               : found.fabric;
  }

  std::string run_text() const {
    return run_json(scenario_, name_of(link_.cluster().probe.transport));
  }

  bool is_blind() const {
    if (scenario_.monitor.focus) return !diagnosis_.links.at(*scenario_.monitor.focus).loss_rate;
    const auto has_note = [&](const char* kind) {
      return std::ranges::count(diagnosis_.notes, kind, &Note::kind) > 0;
    };
    return has_note("unknown_wiring") ||
           (!scenario_.plan_file &&
            (has_note("not_crossed") || !unprobed_nodes(diagnosis_).empty()));
  }

  void announce(const WatchedRound& round) const {
    const RoundReport& report = round.report;
    const std::uint32_t number = report.record.round;
    for (const WiringChange& change : round.changes)
      log_info(fmt::format("round {}: wiring: {}", number, change.summary));
    for (const auto& [event, findings] : {std::pair{"opened", &report.opened},
                                          {"revised", &report.revised},
                                          {"cleared", &report.cleared}})
      for (const Finding& finding : *findings) {
        log_info(fmt::format("round {}: {}: {}", number, event, headline(finding)));
        if (options_.on_finding)
          options_.on_finding(finding_line(event, finding, number, round.end));
      }
  }

  void take_round(const WatchedRound& round, FabricWatch& watch) {
    announce(round);
    watch.store(round);
    fabric_ = watch.fabric();
    diagnosis_ = watch.diagnosis();
    change_count_ += round.changes.size();
    std::ranges::move(link_.notes(), std::back_inserter(diagnosis_.notes));
    if (!doubts_.empty())
      diagnosis_.notes.push_back(
          {"incomplete",
           "the wiring that was first discovered may be incomplete: " + join(doubts_, "; ")});
    if (site_) publish(round, watch);
    ++round_count_;
    log_debug(fmt::format("round {} is done", round.report.record.round));
  }

  void publish(const WatchedRound& round, const FabricWatch& watch) {
    const std::uint32_t number = round.report.record.round;
    if (history_ &&
        (baselines_.empty() || !round.changes.empty() || number % rounds_between_baselines == 0))
      baselines_ = history_->baseline_delays_ns();
    const Duration interval = scenario_.monitor.round_interval;
    const hw::SwitchCounters* switches = link_.switch_counters();
    site_->publish(
        {watch.recent_rounds(), diagnosis_, watch.incidents(),
         monitoring_metrics(
             {*fabric_.topology, diagnosis_, watch.incidents(), baselines_, link_.cluster().hosts,
              link_.controller().agents_up(), number, round.end, round.end - round.report.start,
              interval, watch.overrun_count(), change_count_,
              switches != nullptr ? std::optional(switches->port_count()) : std::nullopt}),
         run_text(), interval});
  }

  /// They hold the rounds that the diagnosis counts, those of an earlier process too.
  RunFiles stored_files() const {
    RunFiles files(fabric_, scenario_);
    if (!history_) return files;
    const std::uint32_t count =
        options_.forever ? exported_round_limit : std::max(round_count_, diagnosis_.round_count);
    for (const RoundRecord& record : history_->latest_rounds(count).rounds) files.add(record);
    return files;
  }

  Scenario scenario_;
  const LiveOptions& options_;
  ClusterLink link_;
  CablingRecords records_;
  /// What discovery left open.
  std::vector<std::string> doubts_;
  std::optional<StatusSite> site_;
  std::optional<History> history_;
  std::optional<WorkloadCost> cost_;
  /// As of the last whole round.
  Fabric fabric_;
  Diagnosis diagnosis_;
  std::vector<std::optional<double>> baselines_;
  std::uint32_t round_count_ = 0;
  std::uint64_t change_count_ = 0;
};

}  // namespace

LiveResult run_live(Scenario scenario, const LiveOptions& options) {
  return LiveRun(std::move(scenario), options).run();
}

}  // namespace fabricscope
