#include "analysis/diagnosis/detector/verdict.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/basics/quantile.h"
#include "model/basics/sort_unique.h"

namespace fabricscope::diagnosing {
namespace {

std::vector<std::pair<std::uint32_t, double>> likeliest_first(
    const std::map<std::uint32_t, double>& probabilities) {
  std::vector<std::pair<std::uint32_t, double>> ranked(probabilities.begin(), probabilities.end());
  std::ranges::stable_sort(ranked, std::greater{}, &std::pair<std::uint32_t, double>::second);
  return ranked;
}

/// The probability of the first, and of those that tie with it.
double weight_of_first(const std::vector<std::pair<std::uint32_t, double>>& ranked) {
  constexpr double tie = 0.9;
  double total = 0;
  for (const auto& [id, probability] : ranked)
    if (probability >= tie * ranked[0].second) total += probability;
  return total;
}

/// The likeliest node, and those that it takes to hold nearly all of the nodes' probability.
void name_nodes(const Tuning::Search& search, const std::vector<std::pair<NodeId, double>>& ranked,
                Verdict& verdict) {
  double total = 0;
  for (const auto& [node, probability] : ranked) total += probability;
  verdict.node = ranked[0].first;
  double held = verdict.confidence = ranked[0].second;
  for (const auto& [node, probability] : std::span(ranked).subspan(1)) {
    if (held >= search.group_coverage * total &&
        probability < search.close_to_leader * ranked[0].second)
      break;
    held += probability;
    verdict.other_nodes.push_back(node);
  }
}

void locate(const Context& context, const Cause& cause, Verdict& verdict) {
  const Sites& sites = context.sites;
  std::map<LinkId, double> links;
  std::map<NodeId, double> nodes;
  for (const Suspect& rival : cause.rivals)
    (sites.is_node(rival.site) ? nodes[sites.node(rival.site)] : links[sites.link(rival.site)]) +=
        rival.probability;
  const auto top_nodes = likeliest_first(nodes);
  if (links.empty() || weight_of_first(top_nodes) > weight_of_first(likeliest_first(links)))
    return name_nodes(context.tuning.search, top_nodes, verdict);
  name_links(context, links, verdict);
  const Suspect& top = cause.rivals.front();
  if (sites.kind(top.site) == SiteKind::arc &&
      top.probability >= context.tuning.search.sure_of_direction * verdict.confidence)
    verdict.direction_from = sites.topology().tail(top.site);
}

void measure_delay(const Sites& sites, const Evidence& evidence, const Cause& cause,
                   Verdict& verdict) {
  std::vector<double> per_crossing;
  std::vector<double> per_probe;
  std::vector<double> tails;
  std::vector<double> whole_tails;
  std::vector<double> onsets;
  std::vector<double> lags;
  std::vector<double> usual_lags;
  std::size_t always_count = 0;
  std::size_t lasting_count = 0;
  std::size_t step_count = 0;
  // With no known direction the delay is taken to be on both, whichever site fitted best.
  const bool is_by_link = !sites.is_node(cause.fit.site) && !verdict.direction_from;
  const SiteId site = is_by_link ? sites.of_link(sites.link(cause.fit.site)) : cause.fit.site;
  verdict.basis = {site, cause.fit.first, cause.fit.last};
  for (const std::uint32_t index : cause.hits) {
    const Hit& hit = evidence.hits()[index];
    const auto crossing = std::ranges::find(hit.crossings, site, &Crossing::site);
    per_crossing.push_back(hit.extra_ns / crossing->count);
    per_probe.push_back(hit.extra_ns);
    if (!hit.is_standing) continue;
    tails.push_back(hit.extra_tail_ns);
    whole_tails.push_back(hit.tail_ns);
    onsets.push_back(hit.since);
    if (hit.extra_lag_ns) lags.push_back(*hit.extra_lag_ns);
    usual_lags.push_back(hit.usual_lag_ns);
    std::ranges::copy(hit.p90_rises_ns, std::back_inserter(verdict.p90_rises_ns));
    always_count += hit.was_always_slow ? 1 : 0;
    step_count += hit.is_steady_step ? 1 : 0;
    lasting_count += hit.has_lasted ? 1 : 0;
  }
  verdict.extra_delay_ns = median(per_crossing);
  verdict.extra_rtt_ns = median(per_probe);
  verdict.extra_tail_ns = median(tails);
  verdict.tail_ns = median(whole_tails);
  if (!lags.empty()) verdict.extra_lag_ns = median(lags);
  verdict.usual_lag_ns = median(usual_lags);
  verdict.is_steady_step = 2 * step_count > onsets.size();
  verdict.was_always_slow = 2 * always_count > onsets.size();
  if (!onsets.empty()) verdict.first = static_cast<Tick>(median(onsets));
  const bool is_steady = !onsets.empty() && 2 * verdict.failures > verdict.trials;
  verdict.is_confirmed = is_steady && 2 * lasting_count >= onsets.size();
  // A run that was slow from start to end cannot have shown more.
  verdict.is_plausible = verdict.is_confirmed || (is_steady && verdict.first == 0);
}

void measure_loss(const Tuning::Loss& tuning, const Fit& fit, Verdict& verdict) {
  verdict.is_patchy = fit.level.patchy > 0;
  // The hazard is per crossing, and only a share of a sprayed train crosses.
  verdict.loss_rate = std::min(
      1.0, verdict.is_patchy ? verdict.failures / verdict.trials
                             : -std::expm1(-fit.level.steady * verdict.chance) / verdict.chance);
  verdict.is_confirmed = verdict.failures >= tuning.confirming_count;
  verdict.is_plausible = verdict.failures >= tuning.plausible_count;
}

Verdict verdict_of(Symptom symptom, const Context& context, const Evidence& evidence,
                   const Cause& cause) {
  const Fit& fit = cause.fit;
  const Exposure exposure = evidence.exposure(fit.site, fit.first, fit.last);
  Verdict verdict{.symptom = symptom,
                  .existence = cause.existence,
                  .first = evidence.hits()[cause.hits.front()].tick,
                  .last = evidence.hits()[cause.hits.back()].tick,
                  .is_current = fit.last == evidence.now(),
                  .basis = Verdict::Counted{fit.site, fit.first, fit.last},
                  .trials = symptom == Symptom::loss ? exposure.trials : exposure.trains};
  locate(context, cause, verdict);
  const Sites& sites = context.sites;
  std::vector<double> chances;
  bool is_hashed = true;
  double sprayed_failures = 0;
  bool has_lasted = false;
  bool has_standing = false;
  for (const std::uint32_t index : cause.hits) {
    const Hit& hit = evidence.hits()[index];
    const Crossing& crossing = *std::ranges::find(hit.crossings, fit.site, &Crossing::site);
    chances.push_back(crossing.chance);
    is_hashed = is_hashed && hit.footprint == Footprint::hashed;
    sprayed_failures += hit.footprint == Footprint::sprayed ? hit.failures : 0;
    verdict.failures += hit.failures;
    verdict.no_route_count += hit.has_no_route ? 1 : 0;
    verdict.probes.push_back(hit.probe);
    verdict.endpoints.push_back(sites.topology().tail(hit.path.front()));
    verdict.endpoints.push_back(sites.topology().head(hit.path.back()));
    has_lasted = has_lasted || hit.has_lasted;
    has_standing = has_standing || hit.is_standing;
  }
  verdict.chance = median(chances);
  verdict.is_from_sprays = sprayed_failures > 0.9 * verdict.failures;
  if (is_hashed) verdict.certainty = context.tuning.search.hashed_confidence;
  sort_unique(verdict.probes);
  sort_unique(verdict.endpoints);

  if (symptom == Symptom::delay) {
    measure_delay(sites, evidence, cause, verdict);
  } else if (symptom == Symptom::loss) {
    measure_loss(context.tuning.loss, fit, verdict);
  } else {
    verdict.loss_rate = verdict.failures / verdict.trials;
    verdict.is_patchy = verdict.loss_rate < 1 - context.tuning.loss.spared_share;
    // A path may fail to bind for want of source ports. Only all paths failing means an outage.
    const bool is_only_unbound = verdict.no_route_count == cause.hits.size();
    verdict.is_plausible = !is_only_unbound || (has_standing && !verdict.is_patchy);
    verdict.is_confirmed = verdict.is_plausible && (has_lasted || verdict.failures >= 2);
  }
  return verdict;
}

}  // namespace

std::vector<Verdict> verdicts_of(Symptom symptom, const Context& context, const Evidence& evidence,
                                 std::span<const Cause> causes) {
  std::vector<Verdict> verdicts;
  for (const Cause& cause : causes)
    if (cause.existence > context.tuning.search.least_existence && !cause.hits.empty())
      verdicts.push_back(verdict_of(symptom, context, evidence, cause));
  return verdicts;
}

void name_links(const Context& context, const std::map<LinkId, double>& links, Verdict& verdict) {
  const Sites& sites = context.sites;
  const double close_to_leader = context.tuning.search.close_to_leader;
  const auto ranked = likeliest_first(links);
  double total = 0;
  for (const auto& [link, probability] : ranked) total += probability;
  const double lead = ranked[0].second;
  for (const auto& [link, probability] : ranked) {
    if (verdict.confidence >= context.tuning.search.group_coverage * total &&
        probability < close_to_leader * lead)
      break;
    verdict.confidence += probability;
    std::ranges::copy(sites.cables(link), std::back_inserter(verdict.links));
  }
  if (ranked.size() > 1 && ranked[1].second < close_to_leader * lead &&
      sites.cables(ranked[0].first).size() == 1)
    verdict.leader_confidence = lead;
}

Verdict counted_verdict(Symptom symptom, FindingKind kind, Tick first, Tick last,
                        std::string evidence) {
  return {.symptom = symptom,
          .kind = kind,
          .existence = 1,
          .confidence = 1,
          .first = first,
          .last = last,
          .trials = 1,
          .failures = 1,
          .is_counted = true,
          .evidence = {std::move(evidence)}};
}

bool is_sure(const Context& context, const Verdict& verdict) {
  return verdict.existence > context.tuning.incidents.opening_existence;
}

Symptom family_of(const Verdict& verdict) {
  if (verdict.symptom == Symptom::rate) return Symptom::delay;
  return verdict.symptom == Symptom::outage ? Symptom::loss : verdict.symptom;
}

bool touches(const Topology& topology, const Verdict& at_node, const Verdict& at_links) {
  const auto is_named = [&](NodeId end) {
    return end == at_node.node || std::ranges::count(at_node.other_nodes, end) > 0;
  };
  return at_node.node && std::ranges::any_of(at_links.links, [&](LinkId link) {
           return is_named(topology.link(link).a) || is_named(topology.link(link).b);
         });
}

bool share_place(const Verdict& a, const Verdict& b) {
  if (a.node && b.node)
    return a.node == b.node || std::ranges::count(a.other_nodes, *b.node) > 0 ||
           std::ranges::count(b.other_nodes, *a.node) > 0;
  return std::ranges::find_first_of(a.links, b.links) != a.links.end();
}

bool covers_probes(const Verdict& whole, const Verdict& part) {
  const auto shared = std::ranges::count_if(
      part.probes, [&](ProbeId probe) { return std::ranges::binary_search(whole.probes, probe); });
  return shared > 0 && 2 * static_cast<std::size_t>(shared) >= part.probes.size();
}

}  // namespace fabricscope::diagnosing
