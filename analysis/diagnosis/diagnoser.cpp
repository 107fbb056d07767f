#include "analysis/diagnosis/diagnoser.h"

#include <algorithm>

#include "analysis/diagnosis/causes/attribution.h"
#include "analysis/diagnosis/caveats.h"
#include "analysis/diagnosis/detector/estimates.h"
#include "analysis/diagnosis/detector/finding_of.h"
#include "analysis/diagnosis/stakes.h"
#include "model/basics/error.h"
#include "model/basics/sort_unique.h"
#include "model/basics/text.h"

namespace fabricscope::diagnosing {
namespace {

/// One verdict for each host, since one agent serves all its endpoints.
std::vector<Verdict> silences_of(const Topology& topology,
                                 const std::map<NodeId, std::vector<ProbeId>>& silent, Tick now) {
  std::vector<Verdict> verdicts;
  std::map<std::string_view, std::size_t> by_server;
  for (const auto& [endpoint, probes] : silent) {
    const std::string& server = topology.node(endpoint).server;
    const std::size_t at = server.empty()
                               ? verdicts.size()
                               : by_server.try_emplace(server, verdicts.size()).first->second;
    if (at < verdicts.size())
      verdicts[at].other_nodes.push_back(endpoint);
    else
      verdicts.push_back({.symptom = Symptom::silence,
                          .kind = FindingKind::agent_down,
                          .node = endpoint,
                          .existence = 1,
                          .confidence = 1,
                          .first = now,
                          .last = now});
    std::ranges::copy(probes, std::back_inserter(verdicts[at].probes));
  }
  for (Verdict& verdict : verdicts) {
    sort_unique(verdict.probes);
    verdict.evidence = {"its agent was absent or restarting for " +
                        count_of(verdict.probes.size(), "probe") + "; no link is blamed for that"};
  }
  return verdicts;
}

/// An agent that misses a few of its probes is only busy.
std::map<NodeId, std::vector<ProbeId>> silent_agents(std::span<const Observation> standing) {
  std::map<NodeId, std::vector<ProbeId>> silent;
  for (const auto& [probe, measurement] : standing) {
    const ProbeStatus status = measurement->result.status;
    if (measurement->result.late) continue;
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

}  // namespace

Diagnoser::Diagnoser(Fabric fabric, const Tuning& tuning)
    : context_(std::move(fabric), tuning),
      loss_(context_),
      outage_(context_),
      delay_(context_),
      rate_(context_),
      edges_(context_),
      counters_(*context_.topology),
      ports_(context_),
      roots_(context_),
      losses_(context_),
      queues_(context_),
      incidents_(context_, counters_) {}

Detector& Diagnoser::detector(Symptom symptom) {
  if (symptom == Symptom::loss) return loss_;
  if (symptom == Symptom::outage) return outage_;
  FABRICSCOPE_CHECK(symptom == Symptom::delay);
  return delay_;
}

void Diagnoser::take_stock(std::span<const Observation> observations) {
  for (const auto& [probe, measurement] : observations) {
    const ProbeResult& result = measurement->result;
    packet_count_ += packet_cost(*probe, result.sent);
    if (result.late && result.status == ProbeStatus::source_down) stalled_.insert(probe->src);
    if (result.late && result.status == ProbeStatus::destination_down) stalled_.insert(probe->dst);
    if (const auto traced = measurement->traced_link_count;
        probe->role == ProbeRole::witness && traced && *traced < probe->path.size())
      trace_ends_.push_back(probe->path[*traced]);
  }
}

void Diagnoser::begin_round(RoundStamp stamp, std::span<const Observation> standing) {
  if (round_count_ > 0 && stamp.time > stamp_.time)
    round_seconds_ = std::chrono::duration<double>(stamp.time - stamp_.time).count();
  stamp_ = stamp;
  silent_ = silent_agents(standing);
  trace_ends_.clear();
  take_stock(standing);
  std::vector<Observation> sent;
  std::ranges::copy_if(standing, std::back_inserter(sent), [](const Observation& observation) {
    return observation.probe->role != ProbeRole::witness;
  });
  context_.footprints.avoid(incidents_.detoured_links());
  loss_.set_known(incidents_.settled_links(Symptom::loss));
  outage_.set_known(incidents_.settled_links(Symptom::outage));
  delay_.set_known(incidents_.settled_links(Symptom::delay));
  outage_.begin_round(round_count_, standing);
  loss_.begin_round(round_count_, sent);
  delay_.begin_round(round_count_, sent);
  rate_.begin_round(round_count_, sent);
}

void Diagnoser::add_follow_ups(std::span<const Observation> observations) {
  take_stock(observations);
  for (const Symptom symptom : {Symptom::loss, Symptom::outage, Symptom::delay})
    detector(symptom).add(observations);
  rate_.add(observations);
}

std::optional<RateDoubt> Diagnoser::doubtful_rate() const {
  std::vector<LinkId> queued = queues_.queued_links();
  std::erase_if(queued, [&](LinkId link) { return ports_.reports_full_rate(link); });
  return rate_.most_doubtful(queued);
}

std::vector<Verdict> Diagnoser::verdicts_on(Symptom symptom, std::span<const Cause> causes) {
  std::vector<Verdict> verdicts =
      verdicts_of(symptom, context_, detector(symptom).evidence(), causes);
  for (Verdict& verdict : verdicts) attribute(verdict, context_, counters_, round_count_);
  return verdicts;
}

std::vector<Verdict> Diagnoser::loss_verdicts(std::span<const Verdict> counted) {
  std::vector<Verdict> outages = verdicts_on(Symptom::outage, outage_.causes());
  for (Verdict& cut : cut_links(context_, loss_.evidence(), trace_ends_))
    if (std::ranges::none_of(outages, [&](const Verdict& other) {
          return other.is_confirmed &&
                 (share_place(other, cut) || touches(*context_.topology, other, cut));
        }))
      outages.push_back(std::move(cut));
  std::vector<Verdict> all_outages = outages;
  std::ranges::copy_if(counted, std::back_inserter(all_outages),
                       [](const Verdict& port) { return port.symptom == Symptom::outage; });
  edges_.add_round(round_count_, all_outages);
  loss_.discard([&](const Hit& hit) { return edges_.voids(hit); });
  std::vector<Cause> losses = loss_.explanation().causes;
  std::erase_if(losses,
                [&](const Cause& cause) { return edges_.explain(loss_.evidence(), cause); });
  std::vector<Verdict> verdicts = verdicts_on(Symptom::loss, losses);
  std::ranges::move(outages, std::back_inserter(verdicts));
  drop_chance_outages(context_, verdicts);
  drop_sprayed_shares(context_, loss_.evidence(), incidents_, verdicts);
  losses_.sift(round_count_, verdicts);
  return verdicts;
}

/// A small delay that has always been there is a long cable or a host's offset, and is learnt.
std::vector<Verdict> Diagnoser::delay_verdicts() {
  std::vector<Verdict> verdicts = verdicts_on(Symptom::delay, delay_.explanation().causes);
  std::set<ProbeId> accepted;
  const bool are_many = verdicts.size() > 1;
  std::erase_if(verdicts, [&](Verdict& verdict) {
    // With several delays on one probe, only least squares knows each link's own.
    const bool is_one_of_many = are_many && verdict.links.size() == 1;
    if (const auto own_ns = is_one_of_many ? delay_.excess_ns(verdict.links[0]) : std::nullopt;
        own_ns && !verdict.direction_from)
      verdict.extra_delay_ns = std::max(*own_ns, 0.0);
    // Links that the probes cannot tell apart may each be long.
    const double cable_count = verdict.links.size() == 1 && !verdict.direction_from ? 1 : 2;
    const bool is_offset =
        verdict.was_always_slow && verdict.extra_delay_ns.value_or(0) * verdict.chance <=
                                       cable_count * tuning().delay.long_cable_ns;
    if (is_offset) accepted.insert(verdict.probes.begin(), verdict.probes.end());
    return is_offset;
  });
  for (const Verdict& verdict : verdicts)
    for (const ProbeId probe : verdict.probes) accepted.erase(probe);
  delay_.accept(std::vector(accepted.begin(), accepted.end()));

  // A port's own word outweighs the times, which a slower host bus lengthens too.
  for (Verdict& verdict : rate_.verdicts(ports_.slow_links())) {
    std::erase_if(verdict.links, [&](LinkId link) { return ports_.reports_full_rate(link); });
    // Behind a pause a packet's own bytes leave at its sender's share of the link, not at its rate.
    if (counters_.were_paused(verdict.endpoints, verdict.first, round_count_)) {
      verdict.kind = FindingKind::congestion;
      verdict.is_unclear = true;
    }
    if (!verdict.links.empty()) verdicts.push_back(std::move(verdict));
  }
  for (Verdict& verdict : verdicts)
    if (verdict.kind == FindingKind::congestion &&
        std::ranges::any_of(verdict.links, [&](LinkId link) {
          return !rate_.has_most_of_its_rate(link) && !ports_.reports_full_rate(link);
        })) {
      verdict.evidence.emplace_back("a lower rate, which would fill it too, is not ruled out");
      verdict.certainty *= tuning().rate.unchecked_certainty;
    }
  return verdicts;
}

std::optional<Tick> Diagnoser::last_passed(const Verdict& outage) const {
  const Evidence& evidence = loss_.evidence();
  if (outage.links.empty()) return evidence.now();
  const SiteId site = context_.sites.of_link(outage.links.front());
  for (Tick tick = evidence.now() + 1; tick-- > evidence.oldest();)
    if (evidence.exposure(site, tick).trials >= 1) return tick;
  return std::nullopt;
}

std::vector<Verdict> Diagnoser::reach_verdicts() {
  std::vector<Verdict> counted =
      ports_.verdicts([&](LinkId link) { return outage_.has_carried(link); });
  std::vector<Verdict> verdicts = loss_verdicts(counted);
  std::ranges::move(delay_verdicts(), std::back_inserter(verdicts));
  merge_counted(context_, std::move(counted), verdicts);
  merge_roots(context_, roots_.verdicts(), verdicts);
  held_links_ = fold_into_pause_sources(context_, roots_, verdicts);
  queues_.sift(round_count_, verdicts);
  for (Verdict& verdict : verdicts)
    if (verdict.symptom == Symptom::outage) verdict.last_passed = last_passed(verdict);
  std::ranges::move(silences_of(*context_.topology, silent_, round_count_),
                    std::back_inserter(verdicts));
  return verdicts;
}

IncidentChanges Diagnoser::end_round(std::span<const CounterRecord> counters) {
  counters_.add_round(counters);
  context_.is_loaded = counters_.saw_any_queue();
  loss_.end_round();
  ports_.add_round(round_count_, round_seconds_, loss_.background().value_or(0), counters);
  roots_.add_round(round_count_, ports_.traffic(),
                   [&](LinkId link) { return delay_.has_no_queue(link); });
  verdicts_ = reach_verdicts();
  IncidentChanges changes = incidents_.update(round_count_++, stamp_, verdicts_);
  for (const Finding& finding : changes.cleared)
    if (finding.kind == FindingKind::loss && finding.links.size() == 1)
      loss_.forget_ended(context_.topology->link_named(finding.links[0]));
  return changes;
}

void Diagnoser::replay_round(const Plan& plan, std::span<const Measurement> measurements,
                             std::span<const CounterRecord> counters) {
  std::vector<Observation> standing;
  std::vector<Observation> follow_ups;
  for (const Measurement& measurement : measurements) {
    const auto probe =
        std::ranges::lower_bound(plan.probes, measurement.probe, {}, &PlannedProbe::id);
    FABRICSCOPE_CHECK(probe != plan.probes.end() && probe->id == measurement.probe);
    (probe->role == ProbeRole::follow_up ? follow_ups : standing)
        .push_back({&*probe, &measurement});
  }
  begin_round({measurements.front().round, measurements.front().time}, standing);
  add_follow_ups(follow_ups);
  end_round(counters);
}

Diagnosis Diagnoser::diagnosis() {
  Diagnosis diagnosis{.findings = incidents_.findings(),
                      .links = estimate_links(context_.sites, delay_, loss_, verdicts_),
                      .paths = summarise_paths(*context_.topology, delay_),
                      .packet_count = packet_count_,
                      .round_count = round_count_};
  if (const auto background = loss_.background())
    diagnosis.background_loss_rate = tidy(*background);
  for (const LinkId link : incidents_.dead_links()) {
    LinkEstimate& estimate = diagnosis.links[link];
    estimate = {.name = estimate.name, .loss_rate = 1, .loss_rate_error = 0};
  }
  add_stakes(*context_.topology, diagnosis.findings);
  if (round_count_ == 0) return diagnosis;
  add_caveats({context_, loss_.evidence(), delay_, counters_, queues_, held_links_, stalled_},
              diagnosis);
  ports_.add_notes(diagnosis.notes);
  roots_.add_notes(diagnosis.notes);
  return diagnosis;
}

}  // namespace fabricscope::diagnosing
