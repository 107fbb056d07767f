#include "analysis/diagnosis/detector/verdict.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/basics/quantile.h"
#include "model/basics/sort_unique.h"

namespace fabricscope::diagnosing {
namespace {

/// A group takes links until it holds this much of their probability, and any that comes close to
/// the first.
constexpr double group_coverage = 0.95;
constexpr double close_to_leader = 0.6;
constexpr double sure_of_direction = 0.9;

std::vector<std::pair<std::uint32_t, double>> likeliest_first(
    const std::map<std::uint32_t, double>& probabilities) {
  std::vector<std::pair<std::uint32_t, double>> ranked(probabilities.begin(), probabilities.end());
  std::ranges::stable_sort(ranked, std::greater{}, &std::pair<std::uint32_t, double>::second);
  return ranked;
}

void name_links(const Sites& sites, const std::map<LinkId, double>& links, Verdict& verdict) {
  const auto ranked = likeliest_first(links);
  double total = 0;
  for (const auto& [link, probability] : ranked) total += probability;
  const double lead = ranked[0].second;
  for (const auto& [link, probability] : ranked) {
    if (verdict.confidence >= group_coverage * total && probability < close_to_leader * lead) break;
    verdict.confidence += probability;
    std::ranges::copy(sites.cables(link), std::back_inserter(verdict.links));
  }
  if (ranked.size() > 1 && ranked[1].second < close_to_leader * lead &&
      sites.cables(ranked[0].first).size() == 1)
    verdict.leader_confidence = lead;
}

void locate(const Sites& sites, const Cause& cause, Verdict& verdict) {
  std::map<LinkId, double> links;
  std::map<NodeId, double> nodes;
  for (const Suspect& rival : cause.rivals)
    (sites.is_node(rival.site) ? nodes[sites.node(rival.site)] : links[sites.link(rival.site)]) +=
        rival.probability;
  const auto top_nodes = likeliest_first(nodes);
  if (links.empty() || (!nodes.empty() && top_nodes[0].second > likeliest_first(links)[0].second)) {
    verdict.node = top_nodes[0].first;
    verdict.confidence = top_nodes[0].second;
    return;
  }
  name_links(sites, links, verdict);
  const Suspect& top = cause.rivals.front();
  if (sites.kind(top.site) == SiteKind::arc &&
      top.probability >= sure_of_direction * verdict.confidence)
    verdict.direction_from = sites.topology().tail(top.site);
}

void measure_delay(const Sites& sites, const Evidence& evidence, const Cause& cause,
                   Verdict& verdict) {
  std::vector<double> per_crossing;
  std::vector<double> per_probe;
  std::vector<double> tails;
  std::vector<double> whole_tails;
  std::vector<double> onsets;
  std::size_t lasting_count = 0;
  // With no known direction the delay is taken to be on both, whichever site fitted best.
  const bool is_by_link = !sites.is_node(cause.fit.site) && !verdict.direction_from;
  const SiteId site = is_by_link ? sites.of_link(sites.link(cause.fit.site)) : cause.fit.site;
  for (const std::uint32_t index : cause.hits) {
    const Hit& hit = evidence.hits()[index];
    const auto crossing = std::ranges::find(hit.crossings, site, &Crossing::site);
    per_crossing.push_back(hit.extra_ns / crossing->count);
    per_probe.push_back(hit.extra_ns);
    if (!hit.is_standing) continue;
    tails.push_back(hit.extra_tail_ns);
    whole_tails.push_back(hit.tail_ns);
    onsets.push_back(hit.since);
    lasting_count += hit.has_lasted ? 1 : 0;
  }
  verdict.extra_delay_ns = median(per_crossing);
  verdict.extra_rtt_ns = median(per_probe);
  verdict.extra_tail_ns = median(tails);
  verdict.tail_ns = median(whole_tails);
  if (!onsets.empty()) verdict.first = static_cast<Tick>(median(onsets));
  const bool is_steady = !onsets.empty() && 2 * verdict.failures > verdict.trials;
  verdict.is_confirmed = is_steady && 2 * lasting_count >= onsets.size();
  // A run that was slow from start to end cannot have shown more.
  verdict.is_plausible = verdict.is_confirmed || (is_steady && verdict.first == 0);
}

Verdict verdict_of(Symptom symptom, const Sites& sites, const Evidence& evidence,
                   const Cause& cause) {
  const Fit& fit = cause.fit;
  const Exposure exposure = evidence.exposure(fit.site, fit.first, fit.last);
  Verdict verdict{.symptom = symptom,
                  .existence = cause.existence,
                  .first = evidence.hits()[cause.hits.front()].tick,
                  .last = evidence.hits()[cause.hits.back()].tick,
                  .is_current = fit.last == evidence.now(),
                  .trials = symptom == Symptom::loss ? exposure.trials : exposure.trains};
  locate(sites, cause, verdict);
  bool has_lasted = false;
  bool has_standing = false;
  for (const std::uint32_t index : cause.hits) {
    const Hit& hit = evidence.hits()[index];
    verdict.failures += hit.failures;
    verdict.no_route_count += hit.has_no_route ? 1 : 0;
    verdict.probes.push_back(hit.probe);
    verdict.endpoints.push_back(sites.topology().tail(hit.path.front()));
    verdict.endpoints.push_back(sites.topology().head(hit.path.back()));
    has_lasted = has_lasted || hit.has_lasted;
    has_standing = has_standing || hit.is_standing;
  }
  sort_unique(verdict.probes);
  sort_unique(verdict.endpoints);

  if (symptom == Symptom::delay) {
    measure_delay(sites, evidence, cause, verdict);
  } else if (symptom == Symptom::loss) {
    verdict.is_patchy = fit.level.patchy > 0;
    verdict.loss_rate =
        verdict.is_patchy ? verdict.failures / verdict.trials : -std::expm1(-fit.level.steady);
    verdict.is_confirmed = verdict.failures >= 3;
    verdict.is_plausible = verdict.failures >= 2;
  } else {
    verdict.loss_rate = verdict.failures / verdict.trials;
    verdict.is_patchy = verdict.loss_rate < 0.9;
    // A path may fail to bind for want of source ports. Only all paths failing means an outage.
    const bool is_only_unbound = verdict.no_route_count == cause.hits.size();
    verdict.is_plausible = !is_only_unbound || (has_standing && !verdict.is_patchy);
    verdict.is_confirmed = verdict.is_plausible && (has_lasted || verdict.failures >= 2);
  }
  return verdict;
}

}  // namespace

std::vector<Verdict> verdicts_of(Symptom symptom, const Sites& sites, const Evidence& evidence,
                                 std::span<const Cause> causes) {
  std::vector<Verdict> verdicts;
  for (const Cause& cause : causes)
    if (cause.existence > 0.3 && !cause.hits.empty())
      verdicts.push_back(verdict_of(symptom, sites, evidence, cause));
  return verdicts;
}

bool share_place(const Verdict& a, const Verdict& b) {
  if (a.node || b.node) return a.node == b.node;
  return std::ranges::find_first_of(a.links, b.links) != a.links.end();
}

bool covers_probes(const Verdict& whole, const Verdict& part) {
  const auto shared = std::ranges::count_if(
      part.probes, [&](ProbeId probe) { return std::ranges::binary_search(whole.probes, probe); });
  return shared > 0 && 2 * static_cast<std::size_t>(shared) >= part.probes.size();
}

}  // namespace fabricscope::diagnosing
