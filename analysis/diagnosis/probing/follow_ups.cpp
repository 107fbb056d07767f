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

double doubt_of(double probability) { return std::max(0.0, probability * (1 - probability)); }

}  // namespace

PlannedProbe FollowUps::one_way(const Path& path) const {
  PlannedProbe probe = one_way_along(diagnoser_.sites().topology(), path);
  prober_.binder().label(probe);
  return probe;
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
  const Hit& hit = diagnoser_.detector(symptom).evidence().hits()[suspect.hit];
  const Path& path = hit.path;
  const bool is_one_way = symptom == Symptom::loss;
  const double faint = diagnoser_.tuning().follow_ups.faint_probability;
  const PlannedProbe again = one_way(path);
  if (is_one_way && suspect.probability < faint && !spent_.contains(key_of(again)) &&
      std::ranges::count(crossings_of(again), suspect.site, &Crossing::site) > 0)
    return {again};
  std::vector<PlannedProbe> options = across(suspect.site, path);
  // Sprayed packets cannot ask whether one path is still routed. A trace can.
  if (hit.has_no_route)
    for (PlannedProbe& option : options)
      if (option.footprint == Footprint::sprayed)
        option = one_way_along(diagnoser_.sites().topology(), option.path);
  if (!is_one_way) return options;
  for (PlannedProbe& option : options) option = one_way(option.path);
  options.push_back(again);
  return options;
}

bool FollowUps::afford(Wish wish, std::vector<Wish>& wishes) {
  const std::uint64_t cost = packet_cost(wish.probe, wish.packet_count);
  if (cost > packets_left_) return false;
  packets_left_ -= cost;
  if (wish.symptom != Symptom::loss) spent_.insert(key_of(wish.probe));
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
        afford({one_way(way), verifying_train, Symptom::outage, port}, wishes);
    }
    for (std::size_t at = 0; at < verifying_path_count && at < probes.size(); ++at)
      if (std::ranges::count(ways, probes[at].path) == 0)
        afford({probes[at], verifying_train, Symptom::outage}, wishes);
  }
}

std::uint32_t FollowUps::train_length(Symptom symptom, const Suspect& suspect,
                                      const PlannedProbe& probe, const StageLimits& limits) {
  PlannedProbe as_sent = probe;
  prober_.binder().label(as_sent);
  if (as_sent.footprint != probe.footprint) return 0;
  const Tuning::FollowUps& tuning = diagnoser_.tuning().follow_ups;
  const std::vector<Crossing>& crossings = crossings_of(probe);
  const auto crossing = std::ranges::find(crossings, suspect.site, &Crossing::site);
  const double chance = crossing == crossings.end() ? 1 : crossing->chance;
  double wanted = 0;
  if (symptom == Symptom::loss)
    wanted = tuning.expected_loss_count / (chance * std::max(suspect.hazard, tuning.least_hazard));
  else if (symptom == Symptom::delay && probe.footprint != Footprint::pinned)
    wanted = tuning.sprayed_delay_train;
  return static_cast<std::uint32_t>(std::clamp<double>(
      wanted, tuning.short_train, std::max(limits.longest_train, tuning.short_train)));
}

void FollowUps::separate(Symptom symptom, const StageLimits& limits, std::vector<Wish>& wishes) {
  const double settled_doubt = diagnoser_.tuning().follow_ups.settled_doubt;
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
      if (spent_.contains(key_of(option))) continue;
      double crossed = 0;
      for (const Crossing& crossing : crossings_of(option)) {
        const auto found = probabilities.find(crossing.site);
        if (found == probabilities.end() || (symptom == Symptom::outage && !crossing.is_certain()))
          continue;
        crossed += found->second;
        // No probe tells apart the links that share a spray, so one of them is tried for all.
        if (!crossing.is_certain() && std::abs(found->second / suspect.probability - 1) < 1e-3)
          served.insert(crossing.site);
      }
      if (doubt_of(crossed) <= best_doubt) continue;
      best_doubt = doubt_of(crossed);
      best = std::move(option);
    }
    if (!best) continue;
    for (const Crossing& crossing : crossings_of(*best)) served.insert(crossing.site);
    const std::uint32_t count = train_length(symptom, suspect, *best, limits);
    if (!afford({std::move(*best), count, symptom}, wishes)) return;
  }
}

/// A path keeps its id, so that a suspect that is probed for hours adds no more to the plan.
void FollowUps::identify(PlannedProbe& probe) {
  if (ids_.size() > cache_limit) ids_.clear();
  const auto [known, is_new] = ids_.try_emplace(key_of(probe));
  if (is_new) {
    prober_.enlist(probe);
    known->second = probe.id;
  }
  probe.id = known->second;
}

std::vector<ProbeId> FollowUps::ids() const {
  std::vector<ProbeId> ids;
  ids.reserve(ids_.size());
  for (const auto& [key, id] : ids_) ids.push_back(id);
  return ids;
}

void FollowUps::bind(std::span<PlannedProbe> probes, const StageLimits& limits) {
  if (std::ranges::all_of(probes, has_ports)) return;
  limits.has_lost_paths ? prober_.bind_and_verify(probes) : prober_.binder().bind(probes);
}

/// Routes may have moved since a port was traced, and its loss would be charged to the old path.
void FollowUps::void_rerouted_losses(Batch& batch) {
  std::vector<PlannedProbe> probes;
  std::vector<ProbeResult*> results;
  for (std::size_t at = 0; at < batch.probes.size(); ++at) {
    ProbeResult& result = batch.measurements[at].result;
    if (batch.probes[at].footprint != Footprint::pinned || result.status != ProbeStatus::ok ||
        result.answered() == result.sent)
      continue;
    probes.push_back(batch.probes[at]);
    results.push_back(&result);
  }
  if (probes.empty()) return;
  const std::vector<TracedProbe> traced = prober_.binder().retrace(probes);
  for (std::size_t at = 0; at < probes.size(); ++at)
    if (traced[at].is_stale) results[at]->status = ProbeStatus::rerouted;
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
  std::vector<PlannedProbe> routed;

  for (std::size_t at = 0; at < probes.size(); ++at) {
    PlannedProbe& probe = probes[at];
    const bool is_outage = wishes[at].symptom == Symptom::outage;
    if (!has_ports(probe)) {
      spent_.insert(key_of(probe));
      // Some routable paths have no source port, so this counts only where routes have moved.
      if (is_outage && limits.has_lost_paths && wishes[at].port_index == 0 &&
          !binder.is_mute(probe.src) && !binder.is_mute(probe.dst))
        unrouted.push_back(probe);
      continue;
    }
    if (const std::size_t index = wishes[at].port_index; index > 0) {
      const std::vector<SourcePort> ports = probe.footprint == Footprint::pinned
                                                ? binder.spare_ports(probe.path)
                                                : binder.any_ports(probe.path, index + 1);
      if (index >= ports.size()) continue;
      probe.sport = ports[index];
    } else if (probe.footprint == Footprint::pinned &&
               crosses_bundle(*prober_.fabric().topology, probe.path)) {
      // One port would always take the same cable, and might never meet the bad one.
      if (const std::vector<SourcePort> ports = binder.spare_ports(probe.path); !ports.empty())
        probe.sport = ports[random_.below(ports.size())];
    }
    identify(probe);
    if (wishes[at].packet_count == 0) {
      routed.push_back(std::move(probe));
      continue;
    }
    batch.probes.push_back(std::move(probe));
    counts.push_back(wishes[at].packet_count);
  }
  batch.measurements = prober_.send(batch.probes, counts);
  if (retraces_) void_rerouted_losses(batch);
  for (std::size_t at = 0; at < batch.probes.size(); ++at) {
    const ProbeStatus status = batch.measurements[at].result.status;
    if (status != ProbeStatus::ok) spent_.insert(key_of(batch.probes[at]));
    if (status == ProbeStatus::unsupported || status == ProbeStatus::rerouted)
      prober_.forget_routes();
  }
  for (PlannedProbe& probe : routed) {
    batch.measurements.push_back(prober_.traced(probe, probe.path.size()));
    batch.probes.push_back(std::move(probe));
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
