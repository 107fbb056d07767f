#include "analysis/diagnosis/diagnoser.h"

#include <algorithm>

#include "analysis/diagnosis/detector/attribution.h"
#include "analysis/diagnosis/detector/estimates.h"
#include "analysis/diagnosis/detector/finding_of.h"
#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::diagnosing {
namespace {

constexpr std::array probed_symptoms = {Symptom::loss, Symptom::outage, Symptom::delay};

Verdict silence_of(NodeId endpoint, std::vector<ProbeId> probes, Tick now) {
  std::ranges::sort(probes);
  return {.symptom = Symptom::silence,
          .kind = FindingKind::agent_down,
          .node = endpoint,
          .existence = 1,
          .confidence = 1,
          .first = now,
          .last = now,
          .probes = probes,
          .evidence = {"its agent was absent or restarting for " +
                       count_of(probes.size(), "probe") + "; no link is blamed for that"}};
}

bool share_node(const Topology& topology, const Verdict& a, const Verdict& b) {
  return std::ranges::any_of(a.links, [&](LinkId first) {
    return std::ranges::any_of(b.links, [&](LinkId second) {
      const Link& one = topology.link(first);
      const Link& other = topology.link(second);
      return one.a == other.a || one.a == other.b || one.b == other.a || one.b == other.b;
    });
  });
}

/// An agent that misses a few of its probes is only busy.
std::map<NodeId, std::vector<ProbeId>> silent_agents(std::span<const Observation> standing) {
  std::map<NodeId, std::vector<ProbeId>> silent;
  for (const auto& [probe, measurement] : standing) {
    const ProbeStatus status = measurement->result.status;
    if (status == ProbeStatus::source_down) silent[probe->src].push_back(probe->id);
    if (status == ProbeStatus::destination_down) silent[probe->dst].push_back(probe->id);
  }
  if (silent.empty()) return silent;
  std::map<NodeId, std::size_t> answered;
  for (const auto& [probe, measurement] : standing)
    for (const NodeId end : {probe->src, probe->dst})
      if (measurement->result.status == ProbeStatus::ok && silent.contains(end)) ++answered[end];
  std::erase_if(silent,
                [&](const auto& entry) { return answered[entry.first] >= entry.second.size(); });
  return silent;
}

/// A few dead flows are no second fault beside heavy or bursty loss, which kills a whole train now
/// and then, or beside a dead link, onto which they may have been rehashed with no trace to show
/// it.
void drop_chance_outages(const Topology& topology, std::vector<Verdict>& verdicts) {
  std::vector<Verdict> heavy;
  std::ranges::copy_if(verdicts, std::back_inserter(heavy), [](const Verdict& verdict) {
    if (verdict.symptom == Symptom::outage)
      return !verdict.is_patchy && verdict.no_route_count < verdict.failures;
    return verdict.symptom == Symptom::loss && verdict.is_current && verdict.existence > 0.99 &&
           (verdict.is_patchy || verdict.loss_rate > 0.2);
  });
  std::erase_if(verdicts, [&](const Verdict& verdict) {
    return verdict.symptom == Symptom::outage && verdict.is_patchy &&
           std::ranges::any_of(heavy, [&](const Verdict& other) {
             return share_place(other, verdict) || covers_probes(other, verdict) ||
                    (other.symptom == Symptom::outage && share_node(topology, other, verdict));
           });
  });
}

}  // namespace

Diagnoser::Diagnoser(std::shared_ptr<const Topology> topology)
    : topology_(std::move(topology)),
      sites_(*topology_),
      loss_(sites_),
      outage_(sites_),
      delay_(sites_),
      edges_(sites_),
      counters_(*topology_),
      incidents_(*topology_, counters_) {}

Detector& Diagnoser::detector(Symptom symptom) {
  if (symptom == Symptom::loss) return loss_;
  if (symptom == Symptom::outage) return outage_;
  FABRICSCOPE_CHECK(symptom == Symptom::delay);
  return delay_;
}

void Diagnoser::take_stock(std::span<const Observation> observations) {
  for (const auto& [probe, measurement] : observations)
    packet_count_ += packet_cost(*probe, measurement->result.sent);
}

void Diagnoser::begin_round(RoundStamp stamp, std::span<const Observation> standing) {
  stamp_ = stamp;
  silent_ = silent_agents(standing);
  take_stock(standing);
  for (const Symptom symptom : probed_symptoms)
    detector(symptom).begin_round(round_count_, standing);
}

void Diagnoser::add_follow_ups(std::span<const Observation> observations) {
  take_stock(observations);
  for (const Symptom symptom : probed_symptoms) detector(symptom).add(observations);
}

std::vector<Verdict> Diagnoser::reach_verdicts() {
  const auto verdicts_on = [&](Symptom symptom, std::span<const Cause> causes) {
    return verdicts_of(symptom, sites_, detector(symptom).evidence(), causes);
  };
  const std::vector<Verdict> outages = verdicts_on(Symptom::outage, outage_.explanation().causes);
  edges_.add_round(round_count_, outages);
  std::vector<Cause> losses = loss_.explanation().causes;
  std::erase_if(losses,
                [&](const Cause& cause) { return edges_.explain(loss_.evidence(), cause); });

  std::vector<Verdict> verdicts = verdicts_on(Symptom::loss, losses);
  verdicts.insert(verdicts.end(), outages.begin(), outages.end());
  std::ranges::move(verdicts_on(Symptom::delay, delay_.explanation().causes),
                    std::back_inserter(verdicts));
  for (Verdict& verdict : verdicts) attribute(verdict, *topology_, counters_, round_count_);
  drop_chance_outages(*topology_, verdicts);
  for (const auto& [endpoint, probes] : silent_)
    verdicts.push_back(silence_of(endpoint, probes, round_count_));
  return verdicts;
}

IncidentChanges Diagnoser::end_round(std::span<const CounterRecord> counters) {
  counters_.add_round(counters);
  verdicts_ = reach_verdicts();
  loss_.end_round();
  return incidents_.update(round_count_++, stamp_, verdicts_);
}

void Diagnoser::replay_round(const Plan& plan, std::span<const Measurement> measurements,
                             std::span<const CounterRecord> counters) {
  std::vector<Observation> standing;
  std::vector<Observation> follow_ups;
  for (const Measurement& measurement : measurements) {
    const auto probe =
        std::ranges::lower_bound(plan.probes, measurement.probe, {}, &PlannedProbe::id);
    FABRICSCOPE_CHECK(probe != plan.probes.end() && probe->id == measurement.probe);
    (probe->role == ProbeRole::standing ? standing : follow_ups).push_back({&*probe, &measurement});
  }
  begin_round({measurements.front().round, measurements.front().time}, standing);
  add_follow_ups(follow_ups);
  end_round(counters);
}

Diagnosis Diagnoser::diagnosis() {
  Diagnosis diagnosis{.findings = incidents_.findings(),
                      .links = estimate_links(sites_, delay_, loss_, verdicts_),
                      .paths = summarise_paths(*topology_, delay_),
                      .packet_count = packet_count_,
                      .round_count = round_count_};
  if (const auto background = loss_.background())
    diagnosis.background_loss_rate = tidy(*background);
  return diagnosis;
}

}  // namespace fabricscope::diagnosing
