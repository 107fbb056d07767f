#include "analysis/assumptions/checked_monitor.h"

#include <algorithm>

#include "analysis/discovery/trace_checker.h"
#include "analysis/planning/probe_space.h"
#include "model/basics/log.h"

namespace fabricscope {
namespace {

constexpr std::uint32_t far_flows_per_endpoint = 2;
constexpr std::uint32_t far_draw_count = 32;
constexpr std::size_t audits_per_round = 4;
constexpr std::chrono::seconds audit_time_per_round{30};
constexpr std::uint32_t audits_per_finding = 3;
constexpr double unconfirmed_confidence = 0.9;

/// From each endpoint, flows that have several paths to choose from.
std::vector<TraceRequest> far_flows(const Fabric& fabric, std::span<const EndpointInfo> endpoints,
                                    std::uint64_t seed) {
  const planning::ProbeSpace space(fabric);
  Random random(seed);
  std::vector<TraceRequest> flows;
  for (std::uint32_t src = 0; src < endpoints.size(); ++src) {
    const std::optional<NodeId> from = space.topology().find_node(endpoints[src].name);
    for (const Interface& interface : endpoints[src].interfaces) {
      const std::size_t end = flows.size() + far_flows_per_endpoint;
      for (std::uint32_t draw = 0; from && draw < far_draw_count && flows.size() < end; ++draw) {
        const auto dst = static_cast<std::uint32_t>(random.below(endpoints.size()));
        const std::optional<NodeId> to = space.topology().find_node(endpoints[dst].name);
        if (!to || space.odds(space.random_path(*from, *to, interface.plane, random)) <= 1)
          continue;
        flows.push_back(
            {{src, interface.plane}, {dst, interface.plane}, any_port(interface, random)});
      }
    }
  }
  return flows;
}

}  // namespace

CheckedMonitor::CheckedMonitor(Fabric fabric, ProbeBackend& backend, MonitorOptions options,
                               Bind bind)
    : fabric_(std::move(fabric)),
      backend_(backend),
      options_(std::move(options)),
      bind_(std::move(bind)),
      is_auditing_(backend.capabilities().traces_may_mislead && backend.capabilities().can_steer) {
  if (is_auditing_) check_traces();
  start();
}

void CheckedMonitor::check_traces() {
  const std::vector<EndpointInfo> endpoints = backend_.endpoints();
  discovery::PacedTracer tracer(backend_, endpoints.size(), UINT64_MAX);
  discovery::TraceChecker checker(backend_, tracer);
  checker.observe(far_flows(fabric_, endpoints, options_.seed));
  const auto note = [&](const char* kind, std::string text,
                        const std::set<std::uint32_t>& sources) {
    if (sources.empty()) return;
    backend_.distrust(sources);
    notes_.push_back({kind, std::move(text)});
  };
  note("sprayed", checker.spraying_text(endpoints), checker.sprayed_sources());
  note("short_traces", checker.hop_count_text(endpoints), checker.misled_sources());
}

bool CheckedMonitor::has_sprayed_traces() const {
  return fabric_.topology->data().routing.sprays_probes() ||
         std::ranges::count(notes_, "sprayed", &Note::kind) > 0;
}

void CheckedMonitor::start() {
  progress_.reset();
  const Plan plan = bind_(backend_);
  if (!options_.forever) progress_.emplace("probing", "round", planned_round_count(plan, options_));
  monitor_.emplace(fabric_, plan, backend_, options_);
}

void CheckedMonitor::resume(StoredRounds stored, std::span<const Finding> findings) {
  std::vector<RoundRecord>& rounds = stored.rounds;
  const auto voiding = std::find_if(rounds.rbegin(), rounds.rend(), [](const RoundRecord& record) {
    return has_strayed(record.measurements);
  });
  std::for_each(voiding, rounds.rend(), [](RoundRecord& record) { record.measurements.clear(); });
  monitor_->resume(stored, findings);
}

/// The last round's diagnosis also lists suspects that no report has had.
bool CheckedMonitor::audit_findings(const RoundReport& report) {
  for (const auto* changed : {&report.opened, &report.revised})
    for (const Finding& finding : *changed) standings_[finding.id] = {};
  for (const Finding& finding : report.cleared)
    if (const auto found = standings_.find(finding.id); found != standings_.end())
      found->second.attempt_count = audits_per_finding;
  std::erase_if(standings_, [&](const auto& entry) {
    const bool is_forgotten =
        options_.forever && entry.first + 2 * endless_incident_count < monitor_->next_incident_id();
    return (entry.second.audit != Audit::open || is_forgotten) &&
           entry.second.attempt_count == audits_per_finding;
  });
  const auto is_due = [](const Standing& standing) {
    return standing.audit == Audit::open && standing.attempt_count < audits_per_finding;
  };
  if (!finished() &&
      std::ranges::none_of(standings_, [&](const auto& entry) { return is_due(entry.second); }))
    return true;
  std::size_t audit_count = 0;
  const Instant deadline = backend_.now() + audit_time_per_round;
  const std::vector<Finding> findings = monitor_->diagnosis().findings;
  const bool is_only_fault = std::ranges::count_if(findings, &Finding::open) == 1;
  for (const Finding& finding : findings) {
    if (!finding.open || (!finished() && !standings_.contains(finding.id))) continue;
    Standing& standing = standings_[finding.id];
    if (!is_due(standing) || audit_count == audits_per_round) continue;
    std::vector<PlannedProbe> evidence;
    for (const ProbeId id : finding.probes)
      if (const PlannedProbe* probe = probes_.find(id)) evidence.push_back(*probe);
    standing.audit =
        audit_paths(fabric_, backend_, options_, finding, evidence, is_only_fault, deadline);
    ++standing.attempt_count;
    if (standing.audit == Audit::fails) return false;
    audit_count += standing.audit == Audit::needless ? 0 : 1;
  }
  return true;
}

void CheckedMonitor::start_over(RoundReport& report) {
  notes_.push_back(
      {"strayed",
       "fresh flows did not fare as their traced paths say: the switches hash more than traces "
       "show, a NIC ignores the source port, or a fault hits only some flows. Since then probes "
       "are hashed, and links that share "
       "them are named as a group"});
  log_warning(notes_.back().text);
  const std::uint32_t round = report.record.round;
  std::vector<Finding> reported = monitor_->diagnosis().findings;
  std::erase_if(reported, [&](const Finding& finding) { return finding.detected_round == round; });
  report.opened.clear();
  report.revised.clear();
  for (Finding finding : reported) {
    const auto standing = standings_.find(finding.id);
    if (standing != standings_.end() && standing->second.audit >= Audit::open)
      withdrawn_ids_.insert(finding.id);
    if (std::exchange(finding.open, false)) report.cleared.push_back(std::move(finding));
  }
  for (Finding& finding : report.cleared) qualify(finding);
  for (Measurement& row : report.record.measurements)
    if (row.result.status == ProbeStatus::ok) row.result.status = ProbeStatus::strayed;

  is_auditing_ = false;
  standings_.clear();
  backend_.distrust_all();
  start();
  monitor_->resume({{fabric_.topology}, {{.round = round}}, probes_.next_id()}, reported);
}

void CheckedMonitor::qualify(Finding& finding) const {
  const auto standing = standings_.find(finding.id);
  if (standing == standings_.end() || standing->second.audit < Audit::open) return;
  finding.confidence = std::min(finding.confidence, unconfirmed_confidence);
  finding.evidence.emplace_back(
      "fresh flows did not confirm that its probes take their traced paths");
}

RoundReport CheckedMonitor::run_round() {
  RoundReport report = monitor_->run_round();
  if (progress_) progress_->advance();
  if (!is_auditing_) return report;
  probes_.add(report.record, *monitor_);
  if (!audit_findings(report)) {
    start_over(report);
    return report;
  }
  for (auto* changed : {&report.opened, &report.revised, &report.cleared})
    for (Finding& finding : *changed) qualify(finding);
  return report;
}

Diagnosis CheckedMonitor::diagnosis() const {
  Diagnosis diagnosis = monitor_->diagnosis();
  std::erase_if(diagnosis.findings,
                [&](const Finding& finding) { return withdrawn_ids_.contains(finding.id); });
  for (Finding& finding : diagnosis.findings) qualify(finding);
  diagnosis.notes.insert(diagnosis.notes.begin(), notes_.begin(), notes_.end());
  return diagnosis;
}

}  // namespace fabricscope
