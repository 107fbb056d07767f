#include "analysis/diagnosis/detector/incidents.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/diagnosis/causes/attribution.h"
#include "analysis/diagnosis/detector/finding_of.h"
#include "model/basics/sort_unique.h"
#include "model/probing/blame.h"

namespace fabricscope::diagnosing {
namespace {

bool is_same_fault(const Verdict& a, const Verdict& b) {
  return family_of(a) == family_of(b) && share_place(a, b);
}

bool is_full_outage(const Verdict& verdict) {
  return verdict.symptom == Symptom::outage ? !verdict.is_patchy
                                            : verdict.kind == FindingKind::down;
}

/// Routing has no way round an endpoint's only link.
bool can_detour(const Topology& topology, const Verdict& verdict) {
  return std::ranges::none_of(verdict.links, [&](LinkId id) {
    const Link& link = topology.link(id);
    return topology.arcs_from(link.a).size() == 1 || topology.arcs_from(link.b).size() == 1;
  });
}

/// Of several verdicts on one place, the first speaks for it.
void sort_by_weight(std::vector<Verdict>& verdicts) {
  const auto weight = [](const Verdict& verdict) {
    return std::tuple(verdict.is_confirmed, verdict.node.has_value(), is_full_outage(verdict),
                      verdict.symptom == Symptom::rate, verdict.is_current, verdict.last,
                      verdict.failures);
  };
  std::ranges::stable_sort(verdicts, std::greater{}, weight);
}

/// Two directions with faults of their own are one bad cable.
void merge_directions(std::vector<Verdict>& verdicts, double opening_existence) {
  for (Verdict& verdict : verdicts) {
    if (!verdict.direction_from) continue;
    const auto is_other_way = [&](const Verdict& other) {
      return other.is_current && other.existence > opening_existence &&
             other.symptom == verdict.symptom && other.links == verdict.links &&
             other.direction_from != verdict.direction_from;
    };
    if (std::ranges::any_of(verdicts, is_other_way)) verdict.direction_from.reset();
  }
}

}  // namespace

RoundStamp Incidents::stamp_at(Tick tick) const {
  return stamps_[stamps_.size() - 1 - std::min<std::size_t>(now_ - tick, stamps_.size() - 1)];
}

Finding Incidents::finding_of(const Verdict& verdict) const {
  Finding finding = describe_verdict(context_, verdict);
  finding.first_round = stamp_at(verdict.first).round;
  finding.first_time = stamp_at(verdict.first).time;
  finding.last_round = stamp_at(verdict.last).round;
  finding.last_time = stamp_at(verdict.last).time;
  finding.detected_round = stamps_.back().round;
  if (const auto& counted = verdict.basis) {
    Basis& basis = finding.basis.emplace(
        Basis{verdict.symptom, stamp_at(counted->first).round, stamp_at(counted->last).round});
    context_.sites.name(counted->site, basis);
  }
  return finding;
}

Incidents::Incident* Incidents::find_by_place(const Verdict& verdict) {
  Incident* found = nullptr;
  for (Incident& incident : recent_) {
    if (!is_same_fault(incident.verdict, verdict)) continue;
    if (incident.verdict.links == verdict.links) return &incident;
    // Two links of an earlier group may both prove bad.
    if (found == nullptr) found = &incident;
  }
  return found;
}

/// Whether an incident's symptoms are now put down to another place, and none to its own.
bool Incidents::is_mistaken_for(const Incident& incident, const Verdict& verdict,
                                std::span<const Verdict> verdicts) const {
  const Verdict& old = incident.verdict;
  if (!incident.finding.open || incident.supported == now_ || family_of(old) != family_of(verdict))
    return false;
  const auto stands = [&](const Verdict& other) {
    return other.existence > tuning_.holding_existence && is_same_fault(other, old);
  };
  if (std::ranges::any_of(verdicts, stands)) return false;
  const bool is_adjacent = touches(topology_, verdict, old) || touches(topology_, old, verdict);
  const bool is_young = now_ - incident.opened <= tuning_.first_hold_rounds;
  if (is_adjacent && is_young) return true;
  return covers_probes(verdict, old) && (is_adjacent || is_young || old.symptom == Symptom::loss);
}

void Incidents::follow_outages(Incident& incident, Verdict& verdict) const {
  LinkState state = LinkState::up;
  if (is_full_outage(verdict)) {
    state = verdict.no_route_count >= verdict.failures ? LinkState::detoured : LinkState::dead;
    // It was a group that seemed to bring the incident back, and another of its links is down.
    if (!verdict.links.empty() && !incident.down_links.empty() &&
        std::ranges::find_first_of(verdict.links, incident.down_links) == verdict.links.end())
      incident.outage_count = incident.down_round_count = 0;
    incident.down_links = verdict.links;
    const bool was_up = incident.state == LinkState::up ||
                        (incident.supported + 1 < now_ && verdict.last_passed > incident.supported);
    const auto is_this = [&](const Verdict& other) { return is_same_fault(other, verdict); };
    // Packets die on a link that routing had left only if routing took it back in between, unless
    // they died at an outage that has just begun.
    const bool came_back = incident.state == LinkState::detoured && state == LinkState::dead &&
                           !verdict.probes.empty() && can_detour(topology_, verdict) &&
                           std::ranges::all_of(new_outages_, is_this);
    incident.outage_count += was_up || came_back || incident.outage_count == 0 ? 1 : 0;
    ++incident.down_round_count;
    incident.lossy_run_count = 0;
  } else if (verdict.last == now_) {
    ++incident.lossy_round_count;
    // It is back and loses packets, however long it was down before.
    if (++incident.lossy_run_count >= tuning_.first_hold_rounds)
      incident.lossy_round_count =
          std::max(incident.lossy_round_count, incident.down_round_count + 1);
  }
  incident.state = state;
  if (verdict.node) return;
  const Tick since = std::min(verdict.first, incident.opened);
  const std::uint64_t counted = link_down_count(verdict, topology_, counters_, since, now_);
  const bool is_mostly_down = incident.down_round_count >= incident.lossy_round_count;
  if (counted >= 2 || (is_mostly_down && incident.outage_count >= 2)) {
    verdict.kind = FindingKind::flap;
    // The port's own count is among the evidence already.
    if (!verdict.is_counted || verdict.symptom == Symptom::outage)
      verdict.evidence.push_back(fmt::format(
          "it went down {} times", std::max<std::uint64_t>(counted, incident.outage_count)));
  } else if (incident.finding.kind == FindingKind::flap && counted == 0 && is_mostly_down) {
    verdict.kind = FindingKind::flap;
  } else if (state != LinkState::up || incident.down_round_count > incident.lossy_round_count) {
    verdict.kind = FindingKind::down;
  }
}

void Incidents::support(Incident& incident, Verdict verdict, IncidentChanges& changes) {
  const Finding before = incident.finding;
  const std::vector<LinkId>& known = incident.verdict.links;
  const bool has_gone_down = is_full_outage(verdict) && incident.down_round_count == 0;
  // The outage of a group was that of another link than the one that packets now get across.
  if (is_full_outage(incident.verdict) && !is_full_outage(verdict) && !verdict.links.empty() &&
      verdict.links.size() < known.size())
    incident.down_round_count = incident.outage_count = 0;
  // Evidence that has aged out must not widen a group again.
  if (!has_gone_down && !known.empty() && known.size() < verdict.links.size() &&
      std::ranges::all_of(known,
                          [&](LinkId link) { return std::ranges::count(verdict.links, link); }) &&
      (!verdict.leader_confidence || std::ranges::count(known, verdict.links[0]) > 0)) {
    verdict.links = known;
    verdict.direction_from = incident.verdict.direction_from;
    verdict.confidence = std::min(verdict.confidence, incident.verdict.confidence);
  }
  if (family_of(verdict) == Symptom::loss) follow_outages(incident, verdict);
  Finding& finding = incident.finding = finding_of(verdict);
  incident.verdict = std::move(verdict);
  incident.supported = now_;
  finding.id = before.id;
  if (incident.opened == now_) return changes.opened.push_back(finding);

  finding.detected_round = before.detected_round;
  // Once the window has left the start behind, only the incident remembers it.
  const bool sees_start =
      incident.verdict.symptom == Symptom::loss && before.open && incident.down_round_count == 0 &&
      incident.verdict.first <= incident.opened && before.first_round >= stamps_.front().round;
  // An outage's start is plain, while a lost packet before it may be chance.
  if (!sees_start && (before.first_round < finding.first_round || incident.down_round_count > 0)) {
    finding.first_round = before.first_round;
    finding.first_time = before.first_time;
  }
  if (!before.open) {
    incident.hold_rounds = std::min(2 * incident.hold_rounds, tuning_.longest_hold_rounds);
    changes.opened.push_back(finding);
  } else if (!have_same_blame(before, finding)) {
    changes.revised.push_back(finding);
  }
}

void Incidents::place(const Verdict& verdict, std::span<const Verdict> verdicts,
                      IncidentChanges& changes) {
  const bool is_sure = verdict.is_confirmed && verdict.existence >= tuning_.opening_existence &&
                       (verdict.is_current || verdict.last + 1 >= now_);
  const bool holds =
      verdict.is_plausible && verdict.is_current && verdict.existence > tuning_.holding_existence;
  Incident* incident = find_by_place(verdict);
  if (incident != nullptr && incident->supported == now_) return;
  if (incident != nullptr && !(incident->finding.open ? holds : holds && is_sure)) return;
  if (incident == nullptr && !is_sure) {
    if (verdict.is_plausible && verdict.is_current) suspects_.push_back(verdict);
    return;
  }
  for (Incident& other : recent_) {
    if (&other == incident || !is_sure || !is_mistaken_for(other, verdict, verdicts)) continue;
    if (incident == nullptr) {
      incident = &other;
      continue;
    }
    // Folded into the other incident: clear_quiet drops it.
    other.finding.open = false;
    other.hold_rounds = 0;
    changes.cleared.push_back(other.finding);
  }
  if (incident == nullptr)
    incident = &recent_.emplace_back(Incident{.finding = {.id = next_id_++},
                                              .opened = now_,
                                              .supported = now_,
                                              .hold_rounds = tuning_.first_hold_rounds});
  support(*incident, verdict, changes);
}

void Incidents::clear_quiet(IncidentChanges& changes) {
  std::erase_if(recent_, [](const Incident& incident) { return incident.hold_rounds == 0; });
  const auto is_over = [&](const Incident& incident) {
    return !incident.finding.open &&
           now_ - incident.supported >= incident.hold_rounds + tuning_.reopening_rounds;
  };
  for (Incident& incident : recent_) {
    const auto takes_its_probes = [&](const Verdict& outage) {
      return !share_place(outage, incident.verdict) && covers_probes(outage, incident.verdict);
    };
    const auto silences_its_probes = [&](const Incident& other) {
      return other.verdict.symptom == Symptom::silence && other.supported == now_ &&
             now_ < other.opened + tuning_.absence_rounds && takes_its_probes(other.verdict);
    };
    if (incident.verdict.symptom == Symptom::delay &&
        (std::ranges::any_of(new_outages_, takes_its_probes) ||
         std::ranges::any_of(recent_, silences_its_probes)))
      incident.interrupted = now_;
    if (incident.finding.open &&
        now_ - std::max(incident.supported, incident.interrupted) >= incident.hold_rounds) {
      incident.finding.open = false;
      changes.cleared.push_back(incident.finding);
    }
    if (is_over(incident)) past_.push_back(incident.finding);
  }
  std::erase_if(recent_, is_over);
  while (past_.size() > past_limit_) past_.pop_front();
}

IncidentChanges Incidents::update(Tick now, RoundStamp stamp, std::vector<Verdict> verdicts) {
  now_ = now;
  stamps_.push_back(stamp);
  if (stamps_.size() > max_window_rounds) stamps_.pop_front();
  suspects_.clear();
  merge_directions(verdicts, tuning_.opening_existence);
  sort_by_weight(verdicts);
  new_outages_.clear();
  for (const Verdict& verdict : verdicts) {
    if (!is_full_outage(verdict) || !verdict.is_confirmed || !verdict.is_current) continue;
    const Incident* known = find_by_place(verdict);
    if (known == nullptr || known->opened + 1 >= now_) new_outages_.push_back(verdict);
  }
  IncidentChanges changes;
  for (const Verdict& verdict : verdicts) place(verdict, verdicts, changes);
  clear_quiet(changes);
  return changes;
}

std::vector<Finding> Incidents::findings() const {
  std::vector<Finding> findings(past_.begin(), past_.end());
  for (const Incident& incident : recent_) findings.push_back(incident.finding);
  std::ranges::sort(findings, {}, &Finding::id);
  std::vector<Verdict> listed;
  for (Verdict suspect : suspects_) {
    if (suspect.leader_confidence) {
      suspect.links.resize(1);
      suspect.confidence = *suspect.leader_confidence;
    }
    // A doubtful fault that is spread over a group is too little to send anyone out for.
    const double needed =
        suspect.links.size() > 1 ? tuning_.group_suspect_confidence : tuning_.suspect_confidence;
    const auto is_same = [&](const Verdict& other) { return is_same_fault(other, suspect); };
    if (suspect.confidence * suspect.certainty < needed || std::ranges::any_of(listed, is_same))
      continue;
    findings.push_back(finding_of(suspect));
    findings.back().id = next_id_ + static_cast<std::uint32_t>(listed.size());
    listed.push_back(std::move(suspect));
  }
  return findings;
}

Tick Incidents::open_since(const Verdict& verdict) const {
  Tick first = now_ + 1;
  for (const Incident& incident : recent_)
    if (incident.finding.open && is_same_fault(incident.verdict, verdict))
      first = std::min(first, incident.opened);
  return first;
}

std::vector<LinkId> Incidents::detoured_links() const {
  std::vector<LinkId> links;
  for (const Incident& incident : recent_) {
    const Verdict& verdict = incident.verdict;
    if (!incident.finding.open || incident.state != LinkState::detoured) continue;
    if (verdict.kind == FindingKind::down) std::ranges::copy(verdict.links, back_inserter(links));
    if (verdict.node)
      for (const ArcId arc : topology_.arcs_from(*verdict.node)) links.push_back(link_of(arc));
  }
  sort_unique(links);
  return links;
}

std::vector<LinkId> Incidents::dead_links() const {
  std::vector<LinkId> links;
  for (const Incident& incident : recent_) {
    if (incident.supported != now_ || incident.state == LinkState::up) continue;
    std::ranges::copy(incident.verdict.links, back_inserter(links));
    if (incident.verdict.node)
      for (const ArcId arc : topology_.arcs_from(*incident.verdict.node))
        links.push_back(link_of(arc));
  }
  sort_unique(links);
  return links;
}

std::vector<LinkId> Incidents::settled_links(Symptom symptom) const {
  std::vector<LinkId> links;
  for (const Incident& incident : recent_)
    if (const Verdict& verdict = incident.verdict;
        verdict.symptom == symptom && verdict.links.size() == 1 && incident.supported == now_ &&
        (incident.opened < now_ || verdict.is_counted) && verdict.kind != FindingKind::congestion &&
        verdict.kind != FindingKind::pfc)
      links.push_back(verdict.links[0]);
  sort_unique(links);
  return links;
}

std::vector<NodeId> Incidents::unfit_endpoints() const {
  std::vector<NodeId> endpoints;
  for (const Incident& incident : recent_)
    if (incident.verdict.symptom == Symptom::silence && incident.supported == now_ &&
        now_ + 1 - incident.opened >= tuning_.absence_rounds) {
      endpoints.push_back(incident.verdict.node.value_or(0));
      std::ranges::copy(incident.verdict.other_nodes, std::back_inserter(endpoints));
    }
  for (const Incident& incident : recent_) {
    const Finding& finding = incident.finding;
    const bool hides_others = finding.kind == FindingKind::loss && finding.links.size() == 1 &&
                              finding.loss_rate >= tuning_.hiding_loss_rate;
    if (incident.supported != now_ || (finding.kind != FindingKind::down && !hides_others))
      continue;
    for (const LinkId link : incident.verdict.links)
      for (const NodeId end : {topology_.link(link).a, topology_.link(link).b})
        if (topology_.is_endpoint(end) && topology_.arcs_from(end).size() == 1)
          endpoints.push_back(end);
  }
  sort_unique(endpoints);
  return endpoints;
}

/// Nothing where the finding rests on no probes, or names what the wiring no longer has.
std::optional<Verdict> Incidents::verdict_behind(const Finding& finding) const {
  if (!finding.basis) return std::nullopt;
  Verdict verdict{.symptom = finding.basis->symptom, .kind = finding.kind};
  if (!finding.node.empty() && !(verdict.node = topology_.find_node(finding.node)))
    return std::nullopt;
  for (const std::string& name : finding.links) {
    const auto link = topology_.find_link(name);
    if (!link) return std::nullopt;
    verdict.links.push_back(*link);
  }
  return verdict;
}

void Incidents::adopt(std::span<const Finding> reported) {
  if (reported.empty()) return;
  next_id_ = std::ranges::max(reported, {}, &Finding::id).id + 1;
  // What the replay cleared long ago was reported, and the replayed start is the window's at best.
  std::vector<Finding> others(reported.begin(), reported.end());
  for (Incident& incident : recent_) {
    Finding& finding = incident.finding;
    const auto match = std::find_if(others.rbegin(), others.rend(), [&](const Finding& old) {
      return have_same_blame(old, finding) && (old.open || old.last_round >= finding.first_round);
    });
    if (match == others.rend()) {
      finding.id = next_id_++;
      continue;
    }
    finding.id = match->id;
    finding.first_round = match->first_round;
    finding.first_time = match->first_time;
    finding.detected_round = match->detected_round;
    incident.opened = 0;
    if (match->open && !std::exchange(finding.open, true)) incident.interrupted = now_;
    others.erase(std::next(match).base());
  }
  past_.clear();
  for (Finding& other : others) {
    // A new wiring may have taken the probes that showed it, and theirs have yet to be heard.
    const auto verdict = other.open ? verdict_behind(other) : std::nullopt;
    if (verdict && find_by_place(*verdict) == nullptr)
      recent_.push_back({.finding = std::move(other),
                         .verdict = *verdict,
                         .interrupted = now_,
                         .hold_rounds = tuning_.first_hold_rounds});
    else
      past_.emplace_back(std::move(other)).open = false;
  }
}

}  // namespace fabricscope::diagnosing
