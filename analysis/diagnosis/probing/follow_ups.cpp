#include "analysis/diagnosis/probing/follow_ups.h"

#include <algorithm>
#include <cmath>

namespace fabricscope::diagnosing {
namespace {

constexpr std::uint32_t options_per_arc = 6;
constexpr std::size_t suspect_limit = 512;
constexpr std::size_t verified_cause_limit = 64;
/// An outage is tried along this many other paths, and from this many ports along its own.
constexpr std::size_t verifying_path_count = 4;
constexpr std::size_t verifying_port_count = 4;
constexpr std::size_t cache_limit = 1 << 16;
/// A site this likely, or a rival this unlikely, needs no more probes.
constexpr double settled_doubt = 0.002;
/// Enough for a steady median.

constexpr std::uint32_t short_train = 16;
/// A train that looks for loss expects to lose this many packets if its suspect is guilty.
constexpr double expected_loss_count = 1;

double doubt_of(double probability) { return std::max(0.0, probability * (1 - probability)); }

}  // namespace

const std::vector<Crossing>& FollowUps::crossings_of(const PlannedProbe& probe) {
  crossings_.clear();
  diagnoser_.sites().add_path(probe.path, crossings_);
  diagnoser_.sites().add_path(probe.reply_path, crossings_);
  return crossings_;
}

/// Round trips that cross a site. For a node, they take the hinted path's arcs there and others.
std::vector<PlannedProbe> FollowUps::across(SiteId site, const Path& hint) {
  const Sites& sites = diagnoser_.sites();
  const Topology& topology = sites.topology();
  std::vector<ArcId> arcs;
  if (sites.is_node(site)) {
    const NodeId node = sites.node(site);
    const auto leaving = topology.arcs_from(node);
    for (const ArcId arc : hint)
      if (topology.head(arc) == node) arcs.push_back(arc);
    arcs.push_back(leaving[random_.below(leaving.size())]);
    arcs.push_back(opposite(leaving[random_.below(leaving.size())]));
  } else if (sites.kind(site) == SiteKind::arc) {
    arcs = {site};
  } else {
    arcs = {forward_arc(sites.link(site)), backward_arc(sites.link(site))};
  }
  if (options_.size() > cache_limit) options_.clear();
  std::vector<PlannedProbe> probes;
  for (const ArcId arc : arcs) {
    const auto [known, is_new] = options_.try_emplace(arc);
    if (is_new) known->second = prober_.binder().probes_across(arc, options_per_arc);
    probes.insert(probes.end(), known->second.begin(), known->second.end());
  }
  random_.shuffle(probes);
  return probes;
}

std::vector<PlannedProbe> FollowUps::options_for(Symptom symptom, const Suspect& suspect) {
  const Path& path = diagnoser_.detector(symptom).evidence().hits()[suspect.hit].path;
  const bool is_one_way = symptom == Symptom::loss;
  // A faint suspicion rests on one path, all of whose links are as suspect.
  constexpr double faint = 0.03;
  const PlannedProbe again = one_way_along(diagnoser_.sites().topology(), path);
  if (is_one_way && suspect.probability < faint && !spent_.contains(path_key(again)) &&
      std::ranges::count(crossings_of(again), suspect.site, &Crossing::site) > 0)
    return {again};
  std::vector<PlannedProbe> options = across(suspect.site, path);
  if (!is_one_way) return options;
  for (PlannedProbe& option : options) option.reply_path.clear();
  options.push_back(again);
  return options;
}

bool FollowUps::afford(Wish wish, std::vector<Wish>& wishes) {
  const std::uint64_t cost = packet_cost(wish.probe, wish.packet_count);
  if (cost > packets_left_) return false;
  packets_left_ -= cost;
  if (wish.symptom != Symptom::loss) spent_.insert(path_key(wish.probe));
  wishes.push_back(std::move(wish));
  return true;
}

/// Fresh flows tell a dead link from one that swallows only some.
void FollowUps::verify_outages(std::vector<Wish>& wishes) {
  Detector& detector = diagnoser_.detector(Symptom::outage);
  std::vector<Cause> causes = detector.explanation().causes;
  std::erase_if(causes, [&](const Cause& cause) {
    return std::ranges::all_of(cause.hits, [&](std::uint32_t hit) {
      return detector.evidence().hits()[hit].has_no_route;
    });
  });
  causes.resize(std::min(causes.size(), verified_cause_limit));
  // Binding anew finds the flows that still pass, where memory would offer the dead ones.
  if (!causes.empty()) prober_.forget_routes();
  for (const Cause& cause : causes) {
    const Suspect& top = cause.rivals.front();
    const Sites& sites = diagnoser_.sites();
    const SiteId site = sites.is_node(top.site) ? top.site : sites.of_link(sites.link(top.site));
    const Path& failed = detector.evidence().hits()[top.hit].path;
    const std::vector<PlannedProbe> probes = across(site, failed);
    std::vector<Path> ways;
    if (!sites.is_node(site)) ways = {failed, mirrored(failed)};
    for (const Path& way : ways) {
      if (!is_routable(prober_.fabric(), way)) continue;
      for (std::size_t port = 0; port < verifying_port_count; ++port)
        afford({one_way_along(sites.topology(), way), verifying_train, Symptom::outage, port},
               wishes);
    }
    for (std::size_t at = 0; at < verifying_path_count && at < probes.size(); ++at)
      if (std::ranges::count(ways, probes[at].path) == 0)
        afford({probes[at], verifying_train, Symptom::outage}, wishes);
  }
}

void FollowUps::separate(Symptom symptom, const StageLimits& limits, std::vector<Wish>& wishes) {
  const bool is_loss = symptom == Symptom::loss;
  std::vector<Suspect> suspects = diagnoser_.detector(symptom).explanation().suspects;
  Probabilities probabilities;
  for (const Suspect& suspect : suspects) probabilities.emplace(suspect.site, suspect.probability);
  const double least = is_loss ? limits.least_probability : settled_doubt;
  std::erase_if(suspects, [&](const Suspect& suspect) {
    return suspect.probability < least || suspect.probability > 1 - settled_doubt;
  });
  // A worse fault shows sooner, so each packet learns more from it.
  std::ranges::stable_sort(suspects, std::greater{}, [&](const Suspect& suspect) {
    return doubt_of(suspect.probability) * (is_loss ? std::clamp(suspect.hazard, 1e-3, 0.02) : 1);
  });
  suspects.resize(std::min(suspects.size(), suspect_limit));

  std::unordered_set<SiteId> served;
  for (const Suspect& suspect : suspects) {
    if (served.contains(suspect.site)) continue;
    std::optional<PlannedProbe> best;
    double best_doubt = std::min(settled_doubt, doubt_of(suspect.probability) / 2);
    for (PlannedProbe& option : options_for(symptom, suspect)) {
      if (spent_.contains(path_key(option))) continue;
      double crossed = 0;
      for (const Crossing& crossing : crossings_of(option))
        if (const auto found = probabilities.find(crossing.site); found != probabilities.end())
          crossed += found->second;
      if (doubt_of(crossed) <= best_doubt) continue;
      best_doubt = doubt_of(crossed);
      best = std::move(option);
    }
    if (!best) continue;
    for (const Crossing& crossing : crossings_of(*best)) served.insert(crossing.site);
    const double wanted = is_loss ? expected_loss_count / std::max(suspect.hazard, 4e-3) : 0;
    const auto count = std::min(std::max(static_cast<std::uint32_t>(wanted), short_train),
                                std::max(limits.longest_train, short_train));
    if (!afford({std::move(*best), count, symptom}, wishes)) return;
  }
}

/// A path keeps its id, so that a suspect that is probed for hours adds no more to the plan.
void FollowUps::identify(PlannedProbe& probe) {
  if (ids_.size() > cache_limit) ids_.clear();
  const auto [known, is_new] = ids_.try_emplace(path_key(probe));
  if (is_new) {
    prober_.enlist(probe);
    known->second = probe.id;
  }
  probe.id = known->second;
}

void FollowUps::bind(std::span<PlannedProbe> probes, const StageLimits& limits) {
  if (std::ranges::all_of(probes, has_ports)) return;
  limits.has_lost_paths ? prober_.bind_and_verify(probes) : prober_.binder().bind(probes);
}

Batch FollowUps::send(std::vector<Wish> wishes, const StageLimits& limits) {
  Binder& binder = prober_.binder();
  std::vector<PlannedProbe> probes;
  probes.reserve(wishes.size());
  for (Wish& wish : wishes) probes.push_back(std::move(wish.probe));
  bind(probes, limits);

  Batch batch;
  std::vector<std::uint32_t> counts;
  std::vector<PlannedProbe> unrouted;

  for (std::size_t at = 0; at < probes.size(); ++at) {
    PlannedProbe& probe = probes[at];
    const bool is_outage = wishes[at].symptom == Symptom::outage;
    if (!has_ports(probe)) {
      spent_.insert(path_key(probe));
      // Some routable paths have no source port, so this counts only where routes have moved.
      if (is_outage && limits.has_lost_paths && wishes[at].port_index == 0)
        unrouted.push_back(probe);
      continue;
    }
    if (const std::size_t index = wishes[at].port_index; index > 0) {
      const std::vector<SourcePort> ports = binder.spare_ports(probe.path);
      if (index >= ports.size()) continue;
      probe.sport = ports[index];
    }
    identify(probe);
    batch.probes.push_back(std::move(probe));
    counts.push_back(wishes[at].packet_count);
  }
  batch.measurements = prober_.send(batch.probes, counts);
  for (std::size_t at = 0; at < batch.probes.size(); ++at) {
    const ProbeStatus status = batch.measurements[at].result.status;
    if (status != ProbeStatus::ok) spent_.insert(path_key(batch.probes[at]));
    if (status == ProbeStatus::unsupported) prober_.forget_routes();
  }
  for (PlannedProbe& probe : unrouted) {
    identify(probe);
    batch.measurements.push_back(prober_.unrouted(probe));
    batch.probes.push_back(std::move(probe));
  }
  return batch;
}

Batch FollowUps::send_all(std::span<const PlannedProbe> probes, const StageLimits& limits) {
  std::vector<Wish> wishes;
  for (const PlannedProbe& probe : probes) wishes.push_back({probe, limits.longest_train});
  return send(std::move(wishes), limits);
}

Batch FollowUps::run_stage(const StageLimits& limits) {
  if (limits.is_first) spent_.clear();
  packets_left_ = limits.packet_count;
  std::vector<Wish> wishes;
  if (limits.is_first) verify_outages(wishes);
  for (const Symptom symptom : {Symptom::outage, Symptom::delay, Symptom::loss})
    separate(symptom, limits, wishes);
  return wishes.empty() ? Batch{} : send(std::move(wishes), limits);
}

}  // namespace fabricscope::diagnosing
