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
constexpr double overrun_ratio = 1.5;
constexpr std::size_t noted_change_count = 8;

bool is_in(const Topology& topology, const Finding& finding) {
  const auto has_link = [&](const std::string& name) {
    return topology.find_link(name).has_value();
  };
  return std::ranges::all_of(finding.links, has_link) &&
         (finding.node.empty() || topology.find_node(finding.node));
}

bool is_revised(const Finding& before, const Finding& after) {
  const auto has_slowdown = [](const Finding& one) { return one.stakes && one.stakes->slowdown; };
  return before.kind != after.kind || before.links != after.links || before.node != after.node ||
         (has_slowdown(after) && !has_slowdown(before));
}

RecentRounds recent_rounds_of(StoredRounds stored) {
  RecentRounds recent{stored.plan.topology, {}, RecentProbes(stored)};
  for (RoundRecord& record : stored.rounds)
    recent.rounds.push_back(std::make_shared<const RoundRecord>(std::move(record)));
  return recent;
}

}  // namespace

StoredRounds RecentRounds::stored() const {
  StoredRounds stored{.plan = {topology}, .next_probe_id = probes.next_id()};
  std::set<ProbeId> ids;
  for (const auto& record : rounds) {
    stored.rounds.push_back({record->round, {}, record->measurements, record->counters});
    for (const Measurement& row : record->measurements) ids.insert(row.probe);
  }
  for (const ProbeId id : ids)
    if (const PlannedProbe* probe = probes.find(id)) stored.plan.probes.push_back(*probe);
  if (!stored.rounds.empty()) stored.rounds.front().probes = stored.plan.probes;
  return stored;
}

FabricWatch::FabricWatch(Fabric fabric, ProbeBackend& backend, Scenario scenario, History* history)
    : fabric_(std::move(fabric)),
      backend_(backend),
      scenario_(std::move(scenario)),
      history_(history),
      scout_(fabric_.topology, scenario_.monitor.seed),
      recent_{fabric_.topology} {
  if (history == nullptr || !history->topology()) {
    if (history != nullptr) history->start(fabric_.topology);
    start(fabric_);
    return;
  }
  recent_ = recent_rounds_of(history->latest_rounds(resume_round_count));
  if (!recent_.rounds.empty()) next_round_ = recent_.rounds.back()->round + 1;
  for (Finding& finding : history->findings())
    (finding.open ? open_[finding.id] : cleared_.emplace_back()) = std::move(finding);
  while (cleared_.size() > endless_incident_count) cleared_.pop_front();
  for (const auto& record : recent_.rounds)
    for (const Measurement& row : record->measurements)
      packet_count_ += diagnosing::packet_cost(*recent_.probes.find(row.probe), row.result.sent);
  round_count_ = static_cast<std::uint32_t>(recent_.rounds.size());
  const bool are_scarce = backend.capabilities().traces_are_scarce;
  std::shared_ptr<const Topology> topology = survey({}, are_scarce ? 0 : SIZE_MAX);
  if (const auto& expected = scenario_.fabric.topology; expected && may_rewire())
    if (const auto missing = rewiring::missing_by_name(*topology, *expected); !missing.empty())
      scout_.learn(topology =
                       with_planned_links(edited_fabric(*topology), missing, *expected).topology);
  if (!adopt(topology)) start(fabric_);
}

bool FabricWatch::may_rewire() const {
  return !scenario_.plan_file && !scenario_.monitor.focus &&
         (scenario_.monitor.forever || !monitoring_.monitor);
}

std::size_t FabricWatch::patrol_count() {
  if (scenario_.monitor.retrace_rounds == 0) return 0;
  const auto count = static_cast<double>(fabric_.topology->endpoints().size());
  patrol_credit_ += std::max(count / patrol_rounds, std::min(count, least_patrol_count)) /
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
            added == report.record.probes.end() ? recent_.probes.find(id) : &*added;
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
  for (const auto& [id, finding] : open_)
    for (const std::string& name : finding.links)
      if (finding.kind == FindingKind::down && std::ranges::count(retired_, name) > 0)
        if (const auto link = topology->find_link(name)) retired.push_back(*link);
  if (!retired.empty()) take(rewiring::finish_edit(topology->data(), retired, {}));
  if (take(rewiring::with_endpoints(*topology, backend_.endpoints()))) scout_.look(backend_, {}, 1);
  take(scout_.rediscover(backend_, next_round_));
  return topology;
}

/// Returns whether the watch goes on with a new wiring.
bool FabricWatch::adopt(const std::shared_ptr<const Topology>& topology) {
  if (topology == fabric_.topology) return false;
  std::vector<WiringChange> changes = wiring_changes(*fabric_.topology, *topology);
  if (changes.empty()) {
    scout_.learn(fabric_.topology);
    return false;
  }
  const auto decline = [&](const std::exception& error) {
    log_warning(fmt::format("the wiring has changed, but cannot be probed so: {}", error.what()));
    scout_.learn(fabric_.topology);
    return false;
  };
  try {
    start(edited_fabric(*topology));
  } catch (const InputError& error) {
    return decline(error);
  } catch (const RunError& error) {
    return decline(error);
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
  const std::vector<Finding> findings = reported();
  StoredRounds stored = carry_over(recent_.stored(), fabric.topology, findings);
  next.monitor->resume(stored, findings);
  recent_ = recent_rounds_of(std::move(stored));
  scout_.set_sprayed(next.monitor->has_sprayed_traces());
  std::swap(monitoring_, next);
  fabric_ = fabric;
}

std::vector<Finding> FabricWatch::incidents() const {
  std::vector<Finding> findings;
  for (const auto& [id, finding] : open_) findings.push_back(finding);
  return findings;
}

std::vector<Finding> FabricWatch::reported() const {
  std::vector<Finding> findings = incidents();
  findings.insert(findings.end(), cleared_.begin(), cleared_.end());
  std::ranges::sort(findings, {}, &Finding::id);
  return findings;
}

/// Against what was last reported, which may have been under another monitor or process.
void FabricWatch::report_incidents(Diagnosis& diagnosis, RoundReport& report) {
  report.opened = report.revised = report.cleared = {};
  std::map<std::uint32_t, Finding> earlier = std::exchange(open_, {});
  for (Finding& finding : diagnosis.findings) {
    if (finding.id >= monitoring_.monitor->monitor().next_incident_id()) continue;
    const auto known = earlier.find(finding.id);
    if (!finding.open) {
      if (known != earlier.end()) known->second = finding;
      continue;
    }
    if (amend_) amend_(finding);
    // A slowdown stands until the next one is simulated.
    if (known != earlier.end() && known->second.stakes && finding.stakes &&
        !finding.stakes->slowdown && known->second.kind == finding.kind)
      finding.stakes->slowdown = known->second.stakes->slowdown;
    open_[finding.id] = finding;
    if (known == earlier.end()) {
      report.opened.push_back(finding);
      std::erase_if(cleared_, [&](const Finding& old) { return old.id == finding.id; });
      continue;
    }
    if (is_revised(known->second, finding)) report.revised.push_back(finding);
    earlier.erase(known);
  }
  for (auto& [id, finding] : earlier) {
    finding.open = false;
    finding.stakes.reset();
    if (!is_in(*fabric_.topology, finding))
      finding.evidence.emplace_back("it is no longer a part of the wiring");
    report.cleared.push_back(cleared_.emplace_back(std::move(finding)));
  }
  while (cleared_.size() > endless_incident_count) cleared_.pop_front();
  std::erase_if(diagnosis.findings,
                [&](const Finding& finding) { return !is_in(*fabric_.topology, finding); });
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

  const Duration interval = scenario_.monitor.round_interval;
  const auto overruns = [&](Duration length) {
    return to_ns(length) > overrun_ratio * to_ns(interval);
  };
  const Duration length = round.end - round.report.start;
  if (overruns(length) && std::ranges::none_of(lengths_, overruns))
    log_warning(fmt::format("round {} took {} of its interval of {}", round.report.record.round,
                            format_duration(length), format_duration(interval)));
  overrun_count_ += overruns(length) ? 1 : 0;
  lengths_.push_back(length);
  if (lengths_.size() > resume_round_count) lengths_.pop_front();
  if (const auto count = std::ranges::count_if(lengths_, overruns); count > 0)
    diagnosis.notes.push_back(
        {"overrun",
         fmt::format("{} of the last {} overran the interval of {}, the longest taking "
                     "{}. Faults are found that much later, and short ones may be missed",
                     count, count_of(lengths_.size(), "round"), format_duration(interval),
                     format_duration(std::ranges::max(lengths_)))});
}

WatchedRound FabricWatch::run_round() {
  WatchedRound round{monitoring_.monitor->run_round()};
  const Instant start = round.report.start;
  for (int count = 0;
       count < repeat_limit && adopt(survey(suspects_of(round.report), patrol_count())); ++count)
    round.report = monitoring_.monitor->run_round();
  round.report.start = start;
  round.end = backend_.now();
  const RoundRecord& record = round.report.record;
  next_round_ = record.round + 1;
  round.changes = std::exchange(pending_changes_, {});
  for (WiringChange& change : round.changes) {
    change.round = record.round;
    change.time = round.end;
  }
  recent_.probes.add(record, monitoring_.monitor->monitor());
  recent_.rounds.push_back(std::make_shared<const RoundRecord>(record));
  if (recent_.rounds.size() > resume_round_count) recent_.rounds.pop_front();
  for (const Measurement& row : record.measurements)
    packet_count_ += diagnosing::packet_cost(*recent_.probes.find(row.probe), row.result.sent);

  Diagnosis diagnosis = monitoring_.monitor->diagnosis();
  // A monitor's own counts start again with each wiring.
  if (scenario_.monitor.forever) {
    diagnosis.packet_count = packet_count_;
    diagnosis.round_count = ++round_count_;
  }
  report_incidents(diagnosis, round.report);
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
