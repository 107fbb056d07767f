#include "scenarios/watch/fabric_watch.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/diagnosis/diagnoser.h"
#include "analysis/diagnosis/probing/prober.h"
#include "analysis/rewiring/carry_over.h"
#include "analysis/rewiring/edits.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "scenarios/run/probe_run.h"
#include "scenarios/watch/edited_fabric.h"

namespace fabricscope {
namespace {

/// Each endpoint is traced within this many times `retrace_rounds`, and this many at least in one.
constexpr double patrol_rounds = 8;
constexpr double least_patrol_count = 32;
/// A round that shows new wiring is measured again on that, this often at most.
constexpr int repeat_limit = 2;
constexpr std::size_t noted_change_count = 8;

}  // namespace

FabricWatch::FabricWatch(Fabric fabric, ProbeBackend& backend, Scenario scenario, History* history)
    : fabric_(std::move(fabric)),
      backend_(backend),
      scenario_(std::move(scenario)),
      history_(history),
      scout_(fabric_.topology, scenario_.monitor.seed),
      recent_({.plan = {fabric_.topology}}),
      pace_(scenario_.monitor.round_interval) {
  if (history == nullptr || !history->topology()) {
    if (history != nullptr) history->start(fabric_.topology);
    start(fabric_);
    return;
  }
  const StoredRounds stored = history->latest_rounds(resume_round_count);
  recent_ = RecentRounds(stored);
  reported_ = ReportedIncidents(history->findings());
  for (const RoundRecord& record : stored.rounds) count(record);
  const bool are_scarce = backend.capabilities().traces_are_scarce;
  std::shared_ptr<const Topology> topology = survey({}, are_scarce ? 0 : SIZE_MAX);
  if (const auto& expected = scenario_.fabric.topology; expected && may_rewire())
    if (const auto missing = rewiring::missing_by_name(*topology, *expected); !missing.empty())
      scout_.learn(topology =
                       with_planned_links(edited_fabric(*topology), missing, *expected).topology);
  if (!adopt(topology)) start(fabric_);
}

void FabricWatch::count(const RoundRecord& record) {
  ++round_count_;
  for (const Measurement& row : record.measurements)
    packet_count_ += diagnosing::packet_cost(*recent_.probes().find(row.probe), row.result.sent);
}

bool FabricWatch::may_rewire() const {
  return !scenario_.plan_file && !scenario_.monitor.focus &&
         (scenario_.monitor.forever || !monitoring_.monitor);
}

std::size_t FabricWatch::patrol_count() {
  if (scenario_.monitor.retrace_rounds == 0) return 0;
  const auto all = static_cast<double>(fabric_.topology->endpoints().size());
  patrol_credit_ += std::max(all / patrol_rounds, std::min(all, least_patrol_count)) /
                    scenario_.monitor.retrace_rounds;
  const auto whole = static_cast<std::size_t>(patrol_credit_);
  patrol_credit_ -= static_cast<double>(whole);
  return whole;
}

/// A new finding may be no fault at all, but a cable that is no longer where it was.
std::set<NodeId> FabricWatch::suspects_of(const RoundReport& report) const {
  std::set<NodeId> suspects;
  for (const auto* findings : {&report.opened, &report.revised})
    for (const Finding& finding : *findings)
      for (const ProbeId id : finding.probes) {
        const auto added = std::ranges::find(report.record.probes, id, &PlannedProbe::id);
        const PlannedProbe* probe =
            added == report.record.probes.end() ? recent_.probes().find(id) : &*added;
        if (probe != nullptr && finding.kind != FindingKind::agent_down)
          suspects.insert({probe->src, probe->dst});
      }
  return suspects;
}

/// The wiring as it is now. That is the very topology of the fabric where nothing has changed.
std::shared_ptr<const Topology> FabricWatch::survey(const std::set<NodeId>& suspects,
                                                    std::size_t further_count) {
  std::shared_ptr<const Topology> topology = fabric_.topology;
  const auto take = [&](std::optional<Topology> next) {
    if (!next) return false;
    topology = std::make_shared<const Topology>(std::move(*next));
    scout_.learn(topology);
    return true;
  };
  scout_.look(backend_, suspects, further_count);
  if (!may_rewire()) return topology;
  std::vector<LinkId> retired;
  for (const Finding& finding : reported_.open())
    for (const std::string& name : finding.links)
      if (finding.kind == FindingKind::down && std::ranges::count(retired_, name) > 0)
        if (const auto link = topology->find_link(name)) retired.push_back(*link);
  if (!retired.empty()) take(rewiring::finish_edit(topology->data(), retired, {}));
  if (take(rewiring::with_endpoints(*topology, backend_.endpoints()))) scout_.look(backend_, {}, 1);
  take(scout_.rediscover(backend_, recent_.next_round()));
  return topology;
}

/// Where a fabric cannot be made or probed, the watch goes on as it was.
bool FabricWatch::try_start(const std::function<Fabric()>& make, std::string_view occasion) {
  const auto decline = [&](const std::exception& error) {
    log_warning(fmt::format("{}, but cannot be probed so: {}", occasion, error.what()));
    return false;
  };
  try {
    start(make());
  } catch (const InputError& error) {
    return decline(error);
  } catch (const RunError& error) {
    return decline(error);
  }
  return true;
}

/// Returns whether the watch goes on with a new wiring.
bool FabricWatch::adopt(const std::shared_ptr<const Topology>& topology) {
  if (topology == fabric_.topology) return false;
  std::vector<WiringChange> changes = wiring_changes(*fabric_.topology, *topology);
  if (changes.empty()) {
    scout_.learn(fabric_.topology);
    return false;
  }
  if (!try_start([&] { return edited_fabric(*topology); }, "the wiring has changed")) {
    scout_.learn(fabric_.topology);
    return false;
  }
  std::ranges::move(changes, std::back_inserter(pending_changes_));
  return true;
}

/// The standing probes that the new wiring spares keep their paths and ports.
Plan FabricWatch::plan_for(const Fabric& fabric) const {
  if (!monitoring_.monitor) return standing_plan(scenario_, fabric);
  std::vector<PlannedProbe> kept;
  for (PlannedProbe& earlier : monitoring_.monitor->monitor().standing_probes())
    if (auto probe = carry_over(std::move(earlier), *fabric_.topology, *fabric.topology);
        probe && diagnosing::has_ports(*probe) && is_routable(fabric, probe->path) &&
        !probe->reply_path.empty() && is_routable(fabric, probe->reply_path))
      kept.push_back(std::move(*probe));
  return complete_plan(fabric, kept, kept.empty() ? 0 : kept.back().id + 1, scenario_.planning)
      .plan;
}

/// Changes nothing where it throws.
void FabricWatch::start(const Fabric& fabric) {
  const PlannedPaths paths = monitoring_.monitor ? PlannedPaths::running : first_paths(scenario_);
  Monitoring next{std::make_unique<EndpointView>(backend_, backend_.endpoints(), scout_.tap())};
  next.monitor = std::make_unique<CheckedMonitor>(
      fabric, *next.view, scenario_.monitor,
      [this, fabric, paths, plan = plan_for(fabric)](ProbeBackend& checked) {
        return bound_plan(fabric, plan, checked, scenario_, paths);
      });
  const std::vector<Finding> findings = reported_.all();
  StoredRounds stored = carry_over(recent_.stored(), fabric.topology, findings);
  next.monitor->resume(stored, findings);
  recent_ = RecentRounds(std::move(stored));
  scout_.set_sprayed(next.monitor->has_sprayed_traces());
  std::swap(monitoring_, next);
  fabric_ = fabric;
  planned_round_ = recent_.next_round();
}

void FabricWatch::add_notes(const WatchedRound& round, Diagnosis& diagnosis) {
  if (auto note = scout_.note()) diagnosis.notes.push_back(std::move(*note));
  Note strangers{"unplaced"};
  for (const EndpointInfo& endpoint : backend_.endpoints())
    if (!fabric_.topology->find_node(endpoint.name)) strangers.nodes.push_back(endpoint.name);
  strangers.text =
      count_of(strangers.nodes.size(), "endpoint") + " came too late for this run's wiring";
  if (!strangers.nodes.empty()) diagnosis.notes.push_back(std::move(strangers));
  changes_.insert(changes_.end(), round.changes.begin(), round.changes.end());
  while (changes_.size() > noted_change_count) changes_.pop_front();
  for (const WiringChange& change : changes_)
    diagnosis.notes.push_back(
        {"rewired", fmt::format("round {}: {}", change.round, change.summary)});
  if (auto note = pace_.note()) diagnosis.notes.push_back(std::move(*note));
}

WatchedRound FabricWatch::run_round() {
  if (std::exchange(is_plan_short_, false)) try_start([&] { return fabric_; }, "a host is back");
  WatchedRound round{monitoring_.monitor->run_round()};
  const Instant start = round.report.start;
  for (int repeat = 0;
       repeat < repeat_limit && adopt(survey(suspects_of(round.report), patrol_count())); ++repeat)
    round.report = monitoring_.monitor->run_round();
  round.report.start = start;
  round.end = backend_.now();
  const RoundRecord& record = round.report.record;
  round.changes = std::exchange(pending_changes_, {});
  for (WiringChange& change : round.changes) {
    change.round = record.round;
    change.time = round.end;
  }
  const Monitor& monitor = monitoring_.monitor->monitor();
  recent_.add(record, monitor);
  count(record);
  pace_.add(record.round, round.end - start);

  Diagnosis diagnosis = monitoring_.monitor->diagnosis();
  // A monitor's own counts start again with each wiring.
  if (scenario_.monitor.forever) {
    diagnosis.packet_count = packet_count_;
    diagnosis.round_count = round_count_;
  }
  reported_.update(*fabric_.topology, monitor.next_incident_id(), diagnosis.findings, round.report);
  is_plan_short_ =
      may_rewire() && std::ranges::any_of(round.report.cleared, [&](const Finding& finding) {
        return finding.kind == FindingKind::agent_down && finding.first_round <= planned_round_;
      });
  add_notes(round, diagnosis);
  diagnosis_ = std::move(diagnosis);
  return round;
}

void FabricWatch::store(const WatchedRound& round) {
  if (history_ == nullptr) return;
  if (!round.changes.empty()) history_->start(fabric_.topology, round.changes);
  std::vector<Finding> findings = incidents();
  findings.insert(findings.end(), round.report.cleared.begin(), round.report.cleared.end());
  history_->append(round.report.record, round.end, findings, diagnosis_.links);
  if (round.report.record.round % resume_round_count == 0)
    history_->retire_probes(monitoring_.monitor->monitor().probes_in_use());
}

}  // namespace fabricscope
