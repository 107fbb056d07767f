#include "analysis/diagnosis/causes/reconcile.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/basics/sort_unique.h"

namespace fabricscope::diagnosing {
namespace {

/// Whether a port's verdict is a part of the probes' verdict on a node at its link.
bool is_part_of(const Context& context, const Verdict& counted, const Verdict& whole) {
  return family_of(counted) == Symptom::loss && family_of(whole) == Symptom::loss &&
         whole.is_current && whole.is_confirmed && is_sure(context, whole) &&
         counted.kind != FindingKind::loss && touches(*context.topology, whole, counted);
}

/// The probes know how much is lost or delayed, and the port where.
void take_place(Verdict& probed, Verdict& counted) {
  if (!counted.links.empty() && counted.links.size() < probed.links.size()) {
    probed.links = counted.links;
    probed.leader_confidence.reset();
    probed.confidence = counted.confidence;
  }
  probed.is_counted = true;
  probed.first = std::min(probed.first, counted.first);
  if (counted.symptom != Symptom::loss || counted.kind == FindingKind::flap)
    std::ranges::move(counted.evidence, std::back_inserter(probed.evidence));
}

/// Whether nearly all that a verdict lost was of trains that also cross another's links.
bool is_lost_across(const Context& context, const Evidence& losses, const Verdict& verdict,
                    const Verdict& other) {
  if (!verdict.basis) return false;
  const Verdict::Counted& basis = *verdict.basis;
  double own_count = 0;
  double shared_count = 0;
  for (const Hit& hit : losses.hits()) {
    const auto crosses = [&](SiteId site) {
      return std::ranges::count(hit.crossings, site, &Crossing::site) > 0;
    };
    if (hit.tick < basis.first || hit.tick > basis.last || !crosses(basis.site)) continue;
    own_count += hit.failures;
    if (std::ranges::any_of(other.links,
                            [&](LinkId link) { return crosses(context.sites.of_link(link)); }))
      shared_count += hit.failures;
  }
  // Steady loss beside a hole is small against the hole's, so any of its own speaks for it.
  return verdict.is_patchy ? shared_count > context.tuning.loss.shared_loss_share * own_count
                           : own_count - shared_count < context.tuning.loss.confirming_count;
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

}  // namespace

void drop_chance_outages(const Context& context, std::vector<Verdict>& verdicts) {
  const Topology& topology = *context.topology;
  std::vector<Verdict> heavy;
  std::ranges::copy_if(verdicts, std::back_inserter(heavy), [&](const Verdict& verdict) {
    if (verdict.symptom == Symptom::outage)
      return !verdict.is_patchy && verdict.no_route_count < verdict.failures;
    return verdict.symptom == Symptom::loss && verdict.is_current && is_sure(context, verdict) &&
           (verdict.is_patchy || verdict.loss_rate > context.tuning.loss.heavy_rate);
  });
  std::erase_if(verdicts, [&](const Verdict& verdict) {
    return verdict.symptom == Symptom::outage && verdict.is_patchy &&
           std::ranges::any_of(heavy, [&](const Verdict& other) {
             return share_place(other, verdict) || covers_probes(other, verdict) ||
                    (other.symptom == Symptom::outage && share_node(topology, other, verdict));
           });
  });
}

void drop_sprayed_shares(const Context& context, const Evidence& losses, const Incidents& incidents,
                         std::vector<Verdict>& verdicts) {
  std::vector<Verdict> holes;
  std::ranges::copy_if(verdicts, std::back_inserter(holes), [&](const Verdict& verdict) {
    const bool is_hole = verdict.symptom == Symptom::outage ||
                         (verdict.symptom == Symptom::loss && verdict.is_patchy && !verdict.node);
    return is_hole && verdict.is_confirmed && is_sure(context, verdict);
  });
  std::erase_if(verdicts, [&](const Verdict& verdict) {
    return verdict.symptom == Symptom::loss && verdict.is_from_sprays &&
           std::ranges::any_of(holes, [&](const Verdict& hole) {
             // Of two that lost on the same trains, the hole is the one that has lost on more.
             if (!share_place(hole, verdict) &&
                 incidents.open_since(verdict) >= incidents.open_since(hole) &&
                 (hole.symptom == Symptom::outage || hole.failures > verdict.failures) &&
                 is_lost_across(context, losses, verdict, hole))
               return true;
             if (hole.symptom == Symptom::loss)
               return verdict.node && context.topology->is_endpoint(*verdict.node) &&
                      touches(*context.topology, verdict, hole);
             return touches(*context.topology, verdict, hole) ||
                    touches(*context.topology, hole, verdict) ||
                    share_node(*context.topology, verdict, hole);
           });
  });
  for (Verdict& verdict : verdicts)
    if (!holes.empty() && verdict.symptom == Symptom::loss && verdict.is_from_sprays &&
        verdict.node)
      verdict.certainty *= context.tuning.loss.beside_hole_certainty;
}

void merge_counted(const Context& context, std::vector<Verdict> counted,
                   std::vector<Verdict>& verdicts) {
  for (Verdict& port : counted) {
    if (std::ranges::any_of(verdicts,
                            [&](const Verdict& whole) { return is_part_of(context, port, whole); }))
      continue;
    if (port.node && port.symptom == Symptom::outage)
      std::erase_if(verdicts, [&](const Verdict& part) {
        return part.symptom == Symptom::outage && touches(*context.topology, port, part);
      });
    const auto is_same = [&](const Verdict& other) {
      return family_of(other) == family_of(port) && share_place(other, port);
    };
    const auto can_stand = [&](const Verdict& other) {
      const bool is_as_bad =
          port.symptom != Symptom::outage || (other.symptom == Symptom::outage && !other.is_patchy);
      return is_same(other) && other.is_current && other.is_confirmed && is_sure(context, other) &&
             (family_of(port) == Symptom::loss ? is_as_bad
                                               : other.symptom == port.symptom && other.is_counted);
    };
    if (const auto found = std::ranges::find_if(verdicts, can_stand); found != verdicts.end()) {
      take_place(*found, port);
      continue;
    }
    for (const Verdict& other : verdicts) {
      if (!is_same(other) || other.symptom != port.symptom) continue;
      port.probes = other.probes;
      if (!port.extra_delay_ns) port.extra_delay_ns = other.extra_delay_ns;
    }
    // A link that is slower and also longer is one bad link.
    std::erase_if(verdicts, is_same);
    verdicts.push_back(std::move(port));
  }
}

std::vector<Verdict> cut_links(const Context& context, const Evidence& losses,
                               std::span<const ArcId> trace_ends) {
  const Topology& topology = *context.topology;
  const Tuning::Loss& tuning = context.tuning.loss;
  std::map<LinkId, Verdict> cut;
  std::map<NodeId, std::vector<LinkId>> by_node;
  for (const ArcId arc : trace_ends) {
    const SiteId site = context.sites.of_link(link_of(arc));
    Verdict verdict{.symptom = Symptom::outage,
                    .kind = FindingKind::down,
                    .links = context.sites.cables(context.sites.link(site)),
                    .existence = 1,
                    .confidence = 1,
                    .first = losses.now(),
                    .last = losses.now(),
                    .trials = losses.exposure(site, losses.now()).trials,
                    .loss_rate = 1};
    // What should have crossed it, of the trains that lost nothing.
    double clean_count = verdict.trials;
    for (const Hit& hit : losses.hits()) {
      if (hit.tick != losses.now()) continue;
      const auto crossing = std::ranges::find(hit.crossings, site, &Crossing::site);
      if (crossing == hit.crossings.end()) continue;
      clean_count -= static_cast<double>(hit.trials) * crossing->count;
      verdict.failures += hit.failures;
      verdict.probes.push_back(hit.probe);
    }
    if (clean_count > tuning.dead_train ||
        verdict.failures < std::max<double>(tuning.dead_train, tuning.cut_rate * verdict.trials))
      continue;
    sort_unique(verdict.probes);
    verdict.evidence = {
        fmt::format("traces end at it, and {:.0f} sprayed packets were lost where "
                    "about {:.0f} cross it",
                    verdict.failures, verdict.trials)};
    if (!cut.try_emplace(link_of(arc), std::move(verdict)).second) continue;
    for (const NodeId end : {topology.tail(arc), topology.head(arc)})
      by_node[end].push_back(link_of(arc));
  }
  std::vector<Verdict> verdicts;
  for (const auto& [node, links] : by_node) {
    if (topology.is_endpoint(node) || links.size() < 3 || !cut.contains(links[0])) continue;
    Verdict& whole = verdicts.emplace_back(cut[links[0]]);
    whole.kind = FindingKind::switch_fault;
    whole.node = node;
    whole.links.clear();
    for (const LinkId link : links) cut.erase(link);
  }
  for (auto& [link, verdict] : cut) verdicts.push_back(std::move(verdict));
  return verdicts;
}

void LossSieve::sift(Tick now, std::vector<Verdict>& verdicts) {
  const Tuning::Search& search = context_.tuning.search;
  double count = 0;
  for (const Verdict& verdict : verdicts)
    if (verdict.symptom == Symptom::loss)
      count += verdict.node ? static_cast<double>(search.bad_link_count) : 1;
  const bool is_crowded = count >= std::max(search.least_crowd_count,
                                            search.crowd_share * context_.topology->link_count());
  std::map<Place, Age> ages;
  for (Verdict& verdict : verdicts) {
    if (verdict.symptom != Symptom::loss &&
        !(verdict.symptom == Symptom::outage && verdict.is_patchy))
      continue;
    Place place{verdict.node, verdict.links};
    std::ranges::sort(place.second);
    const auto known = ages_.find(place);
    const bool is_known = known != ages_.end();
    const Age age = ages[place] = {is_known ? known->second.named_count + 1 : 1,
                                   !verdict.is_current ? 0
                                   : is_known          ? known->second.current_count + 1
                                                       : 1};
    if (age.current_count == 1 && (is_known || verdict.is_patchy || verdict.node))
      verdict.is_confirmed = false;
    if (!is_crowded || verdict.symptom != Symptom::loss) continue;
    verdict.certainty *= verdict.node ? search.crowd_node_certainty : search.crowd_certainty;
    if (age.named_count >= (verdict.node ? search.crowd_node_rounds : search.crowd_rounds))
      continue;
    verdict.is_confirmed = false;
    // A run that is too short for more still lists its suspects.
    if (now >= search.crowd_rounds || verdict.node) verdict.is_plausible = false;
  }
  ages_ = std::move(ages);
}

}  // namespace fabricscope::diagnosing
