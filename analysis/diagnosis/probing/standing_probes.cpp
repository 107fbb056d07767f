#include "analysis/diagnosis/probing/standing_probes.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "analysis/diagnosis/diagnoser.h"
#include "model/basics/random.h"

namespace fabricscope::diagnosing {
namespace {

/// The search for spare ports tries this many for each probe, and this many probes in all.
constexpr std::size_t spare_attempt_limit = 64;
constexpr std::size_t spare_trial_limit = 8192;
constexpr std::size_t twins_per_way = 8;
constexpr std::size_t twin_limit = 128;
constexpr int cut_trace_retry_count = 2;
/// While paths are lost, what traces showed is trusted for this many rounds.
constexpr std::uint32_t route_memory_rounds = 8;

/// Routes may move for a few pairs alone, so the probes that watch no link are traced too, this
/// many times less often.
constexpr std::uint32_t unwatched_retrace_factor = 16;

void turn(std::optional<SourcePort>& port, const std::vector<SourcePort>& ports, std::size_t step) {
  if (port && !ports.empty()) port = ports[step % ports.size()];
}

}  // namespace

StandingProbes::StandingProbes(Prober& prober, std::vector<PlannedProbe> probes,
                               std::span<const double> packets, std::uint32_t retrace_rounds)
    : prober_(prober), retrace_rounds_(retrace_rounds) {
  slots_.reserve(probes.size());
  for (std::size_t at = 0; at < probes.size(); ++at) {
    const PathState state = has_ports(probes[at]) ? PathState::holds : PathState::lost;
    // Staggered, so that every round costs the same.
    const double credit = std::fmod(static_cast<double>(at) * 0.6180339887, 1.0);
    slots_.push_back({std::move(probes[at]), packets[at], credit, state});
  }
  choose_watched();
  find_spare_ports();
}

void StandingProbes::renumber(ProbeId first_id) {
  for (Slot& slot : slots_) slot.probe.id = first_id++;
  prober_.skip_ids_below(first_id);
}

void StandingProbes::choose_watched() {
  const Topology& topology = *prober_.fabric().topology;
  std::vector<bool> is_seen(topology.link_count());
  // Routing cannot go around an endpoint's only link.
  for (const NodeId node : topology.endpoints())
    if (const auto arcs = topology.arcs_from(node); arcs.size() == 1)
      is_seen[link_of(arcs[0])] = true;
  for (Slot& slot : slots_) {
    slot.is_watched = slot.is_substitute;
    slot.is_watched = slot.is_watched || slot.probe.role == ProbeRole::witness;
    if (slot.state != PathState::holds || slot.is_substitute ||
        slot.probe.footprint != Footprint::pinned)
      continue;
    for (const Path* path : {&slot.probe.path, &slot.probe.reply_path}) {
      for (const ArcId arc : *path) {
        slot.is_watched = slot.is_watched || !is_seen[link_of(arc)];
        is_seen[link_of(arc)] = true;
      }
    }
  }
}

void StandingProbes::find_spare_ports() {
  const Topology& topology = *prober_.fabric().topology;
  std::vector<PlannedProbe> trials;
  std::vector<Slot*> owners;
  const std::size_t attempt_count =
      retrace_rounds_ == 0 || prober_.backend().capabilities().traces_are_scarce
          ? 0
          : std::min(spare_attempt_limit, spare_trial_limit / slots_.size());
  for (Slot& slot : slots_) {
    const PlannedProbe& probe = slot.probe;
    if (probe.footprint == Footprint::sprayed) {
      slot.ports = prober_.binder().any_ports(probe.path, twins_per_way);
      slot.reply_ports = prober_.binder().any_ports(probe.reply_path, twins_per_way);
    }
    if (probe.footprint != Footprint::pinned || probe.role == ProbeRole::witness) continue;
    // The ports of probes over a bundle were chosen to spread them over its cables.
    if (!has_ports(probe) || crosses_bundle(topology, probe.path)) continue;
    slot.ports = prober_.binder().spare_ports(probe.path);
    slot.reply_ports = prober_.binder().spare_ports(probe.reply_path);
    if (slot.ports.size() > 1) continue;
    slot.ports = {probe.sport.value_or(0)};
    slot.reply_ports = {probe.reply_sport.value_or(0)};
    // The paths between two endpoints seldom outnumber the ways out of the busiest node on one.
    std::size_t fan_out = 1;
    for (const ArcId arc : probe.path)
      fan_out = std::max(fan_out, topology.arcs_from(topology.tail(arc)).size());
    for (std::size_t attempt = 0; attempt < std::min(attempt_count, 4 * fan_out); ++attempt) {
      PlannedProbe& trial = trials.emplace_back(probe);
      trial.sport = first_source_port + mix(probe.id, attempt) % source_port_count;
      if (trial.reply_sport) trial.reply_sport = trial.sport;
      owners.push_back(&slot);
    }
  }
  const std::vector<TracedProbe> traced = prober_.make_binder()->retrace(trials);
  for (std::size_t at = 0; at < trials.size(); ++at) {
    const SourcePort port = trials[at].sport.value_or(0);
    if (traced[at].path == trials[at].path) owners[at]->ports.push_back(port);
    if (traced[at].reply_path == trials[at].reply_path) owners[at]->reply_ports.push_back(port);
  }
}

std::vector<StandingProbes::Outcome> StandingProbes::send() {
  std::vector<std::uint32_t> counts;
  copies_.resize(slots_.size());
  for (Slot& slot : slots_) {
    // A flow that died is kept, since it is the evidence.
    if (round_count_ > 0 && slot.state == PathState::holds && !slot.was_all_lost) {
      turn(slot.probe.sport, slot.ports, round_count_);
      turn(slot.probe.reply_sport, slot.reply_ports, round_count_);
    }
    slot.credit += slot.packets;
    const double count = std::floor(slot.credit);
    slot.credit -= count;
    copies_[counts.size()] = slot.probe;
    const bool can_send = has_ports(slot.probe) && slot.state != PathState::portless;
    counts.push_back(can_send ? static_cast<std::uint32_t>(count) : 0);
  }
  std::vector<Outcome> outcomes;
  outcomes.reserve(slots_.size());
  for (const Measurement& measurement : prober_.send(copies_, counts))
    outcomes.push_back({measurement});
  return outcomes;
}

/// Returns whether any route has changed since the last round.
bool StandingProbes::retrace(std::span<const std::size_t> chosen, std::vector<Outcome>& outcomes) {
  const auto probes = std::span(copies_).first(chosen.size());
  for (std::size_t index = 0; index < chosen.size(); ++index)
    probes[index] = slots_[chosen[index]].probe;
  const std::vector<TracedProbe> traces = prober_.binder().retrace(probes);
  const bool destination_answers = prober_.backend().capabilities().destination_answers;
  bool has_changed = false;
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    const TracedProbe& traced = traces[index];
    Slot& slot = slots_[chosen[index]];
    Outcome& outcome = outcomes[chosen[index]];
    outcome.is_traced = true;
    outcome.reached_count = traced.reached_count;
    const bool was_lost = slot.state == PathState::lost;
    // A trace that merely goes unanswered does not bring a lost path back.
    const bool is_shown = (traced.path && (traced.reply_path || slot.probe.reply_path.empty())) ||
                          is_all_lost(outcome.measurement);
    outcome.needs_ports = traced.is_stale || (was_lost && !is_shown);
    has_changed = has_changed || outcome.needs_ports != was_lost;
    if (outcome.needs_ports) {
      outcome.measurement.result.status = ProbeStatus::rerouted;
    } else {
      slot.state = PathState::holds;
      // The flow came back during its train, so its losses and times may be the detour's.
      ProbeResult& result = outcome.measurement.result;
      if (was_lost && result.answered() > 0 && result.answered() < result.sent)
        result.status = ProbeStatus::rerouted;
      else if (was_lost)
        result = {.status = result.status,
                  .sent = result.sent,
                  .received = result.received,
                  .delivered = result.delivered,
                  .late = result.late};
      note_trace_end(slot.probe, traced, destination_answers, outcome.measurement);
    }
  }
  return has_changed;
}

/// A flow that is on its path after routes have moved need not have been on it before. Loss that
/// stays shows in the next round.
void StandingProbes::void_losses_on_the_move(std::vector<Outcome>& outcomes, bool has_moved) {
  for (std::size_t at = 0; at < slots_.size(); ++at) {
    ProbeResult& result = outcomes[at].measurement.result;
    const bool loses_some = result.answered() > 0 && result.answered() < result.sent;
    const bool is_new = !std::exchange(slots_[at].lost_some, loses_some) && loses_some;
    if (has_moved && is_new && result.status == ProbeStatus::ok &&
        slots_[at].probe.footprint == Footprint::pinned)
      result.status = ProbeStatus::rerouted;
  }
}

void StandingProbes::check_routes(std::vector<Outcome>& outcomes) {
  const bool are_traces_scarce = prober_.backend().capabilities().traces_are_scarce;
  const auto choose = [&](bool takes_all) {
    std::vector<std::size_t> chosen;
    for (std::size_t at = 0; at < slots_.size(); ++at) {
      const Slot& slot = slots_[at];
      const Outcome& outcome = outcomes[at];
      if (outcome.is_traced || outcome.needs_ports || slot.probe.footprint != Footprint::pinned ||
          outcome.measurement.result.status != ProbeStatus::ok)
        continue;
      const std::size_t period =
          std::size_t{retrace_rounds_} * (slot.is_watched ? 1 : unwatched_retrace_factor);
      const ProbeResult& result = outcome.measurement.result;
      // Its loss must not be charged to a path that it has left unseen.
      const bool has_losses = !are_traces_scarce && result.answered() + 1 < result.sent;
      if (takes_all || (at + round_count_) % period == 0 || has_losses ||
          slot.state == PathState::lost || is_all_lost(outcome.measurement))
        chosen.push_back(at);
    }
    return chosen;
  };
  bool has_changed = false;
  for (std::size_t at = 0; at < slots_.size(); ++at) {
    Slot& slot = slots_[at];
    const ProbeStatus status = outcomes[at].measurement.result.status;
    slot.was_away |= status == ProbeStatus::source_down || status == ProbeStatus::destination_down;
    if (status == ProbeStatus::unsupported) {
      slot.state = PathState::portless;
      has_changed = true;
    }
    outcomes[at].needs_ports = slot.state == PathState::portless || !has_ports(slot.probe);
  }
  const bool has_moved = retrace_rounds_ > 0 && retrace(choose(looks_again_), outcomes);
  seeks_lost_paths_ = std::exchange(looks_again_, has_moved) || has_moved ||
                      round_count_ % route_memory_rounds == 0;
  if (has_moved) {
    retrace(choose(true), outcomes);
    for (Slot& slot : slots_)
      if (slot.probe.footprint == Footprint::pinned) slot.ports = slot.reply_ports = {};
  }
  void_losses_on_the_move(outcomes, has_moved);
  if (has_changed || has_moved || (has_lost_paths() && round_count_ % route_memory_rounds == 0))
    prober_.forget_routes();
}

void StandingProbes::rebind(const std::vector<Outcome>& outcomes, Batch& batch) {
  std::vector<PlannedProbe> probes;
  std::vector<Slot*> owners;
  const auto report_lost = [&](Slot& slot) {
    slot.state = PathState::lost;
    batch.probes.push_back(slot.probe);
    batch.measurements.push_back(prober_.unrouted(slot.probe));
  };
  for (std::size_t at = 0; at < slots_.size(); ++at) {
    Slot& slot = slots_[at];
    if (!outcomes[at].needs_ports) continue;
    if (slot.is_substitute) {
      slot.state = PathState::portless;
    } else if (slot.state == PathState::lost && !std::exchange(slot.was_away, false) &&
               !seeks_lost_paths_) {
      // A search in vain costs the most traces, and the old ports will show the path's return.
      report_lost(slot);
    } else {
      probes.push_back(slot.probe);
      owners.push_back(&slot);
    }
  }
  if (probes.empty()) return;
  prober_.bind_and_verify(probes);
  for (std::size_t at = 0; at < probes.size(); ++at) {
    Slot& slot = *owners[at];
    if (has_ports(probes[at])) {
      prober_.enlist(probes[at]);
      slot = {std::move(probes[at]), slot.packets, slot.credit};
    } else if (prober_.binder().is_mute(slot.probe.src) ||
               prober_.binder().is_mute(slot.probe.dst)) {
      slot.state = PathState::portless;
    } else if (slot.state != PathState::portless) {
      report_lost(slot);
    }
  }
}

/// A blackhole ends some flows' traces, and a dead link all.
bool StandingProbes::do_other_flows_pass(const PlannedProbe& probe, std::uint32_t hop) {
  std::vector<PlannedProbe> trials;
  for (const SourcePort port : prober_.binder().any_ports(probe.path, spare_attempt_limit))
    trials.emplace_back(probe).sport = port;
  return std::ranges::any_of(prober_.binder().retrace(trials), [&](const TracedProbe& traced) {
    return traced.reached_count > hop && traced.path &&
           std::ranges::count(*traced.path, probe.path[hop]) > 0;
  });
}

/// Witnesses get rows only in a round in which one of them has lost its path, or ends early while
/// sprayed packets are lost. A switch may just not have answered, so that is tried again.
void StandingProbes::add_testimony(std::vector<Outcome>& outcomes, Batch& batch) {
  std::vector<std::size_t> holding;
  bool has_loss = false;
  for (std::size_t at = 0; at < slots_.size(); ++at) {
    Slot& slot = slots_[at];
    const ProbeResult& result = outcomes[at].measurement.result;
    has_loss = has_loss ||
               (slot.probe.footprint == Footprint::sprayed && result.answered() + 1 < result.sent);
    if (slot.probe.role != ProbeRole::witness || slot.state != PathState::holds) continue;
    if (outcomes[at].needs_ports) outcomes[at].reached_count = 0;
    slot.reached_count = std::max(slot.reached_count, outcomes[at].reached_count);
    if (outcomes[at].is_traced) holding.push_back(at);
  }
  const bool destination_answers = prober_.backend().capabilities().destination_answers;
  const auto is_cut = [&](std::size_t at) {
    const std::size_t whole = slots_[at].probe.path.size() - (destination_answers ? 0 : 1);
    // Without a past, a trace that ends early may just have met a switch that never answers.
    const std::size_t usual = round_count_ == 0 ? whole : slots_[at].reached_count;
    return has_loss && outcomes[at].reached_count < usual;
  };
  std::vector<std::size_t> cut;
  std::ranges::copy_if(holding, std::back_inserter(cut), is_cut);
  for (int attempt = 0; attempt < cut_trace_retry_count && !cut.empty(); ++attempt) {
    std::vector<PlannedProbe> probes;
    probes.reserve(cut.size());
    for (const std::size_t at : cut) probes.push_back(slots_[at].probe);
    const std::vector<TracedProbe> traces = prober_.binder().retrace(probes);
    for (std::size_t index = 0; index < cut.size(); ++index) {
      std::uint32_t& reached = outcomes[cut[index]].reached_count;
      reached = std::max(reached, traces[index].reached_count);
    }
    std::erase_if(cut, std::not_fn(is_cut));
  }
  std::erase_if(cut, [&](std::size_t at) {
    return do_other_flows_pass(slots_[at].probe, outcomes[at].reached_count);
  });
  if (cut.empty() && !has_lost_paths()) return;
  for (const std::size_t at : holding) {
    const PlannedProbe& probe = slots_[at].probe;
    batch.probes.push_back(probe);
    batch.measurements.push_back(prober_.traced(probe, std::ranges::binary_search(cut, at)
                                                           ? outcomes[at].reached_count
                                                           : probe.path.size()));
  }
}

Batch StandingProbes::run_round() {
  if (round_count_ == 0)
    for (const Slot& slot : slots_) prober_.record().probes.push_back(slot.probe);
  std::vector<Outcome> outcomes = send();
  const bool had_lost_paths = has_lost_paths();
  check_routes(outcomes);
  Batch batch;
  batch.probes.reserve(slots_.size());
  batch.measurements.reserve(slots_.size());
  for (std::size_t at = 0; at < slots_.size(); ++at) {
    const Measurement& measurement = outcomes[at].measurement;
    slots_[at].was_all_lost = is_all_lost(measurement);
    if (slots_[at].probe.role == ProbeRole::witness ||
        (measurement.result.sent == 0 && measurement.result.status == ProbeStatus::ok))
      continue;
    batch.probes.push_back(slots_[at].probe);
    batch.measurements.push_back(measurement);
  }
  rebind(outcomes, batch);
  add_testimony(outcomes, batch);
  if (had_lost_paths || std::ranges::any_of(outcomes, &Outcome::needs_ports)) choose_watched();
  ++round_count_;
  return batch;
}

void StandingProbes::look_again() {
  prober_.forget_routes();
  looks_again_ = true;
}

void StandingProbes::plan_around(const Outage& outage) {
  const auto portless_count =
      static_cast<std::size_t>(std::ranges::count(slots_, PathState::portless, &Slot::state));
  if (outage.down_links == outage_.down_links &&
      outage.absent_endpoints == outage_.absent_endpoints && portless_count == portless_count_)
    return;
  outage_ = outage;
  std::erase_if(slots_, [](const Slot& slot) { return slot.is_substitute; });
  portless_count_ =
      static_cast<std::size_t>(std::ranges::count(slots_, PathState::portless, &Slot::state));
  if (outage.down_links.empty() && outage.absent_endpoints.empty() && portless_count_ == 0) return;

  std::vector<PlannedProbe> holding;
  double packets = 0;
  double sent_count = 0;
  for (const Slot& slot : slots_) {
    if (slot.probe.role == ProbeRole::witness) continue;
    if (slot.state == PathState::holds) holding.push_back(slot.probe);
    packets += (slot.packets - packets) / ++sent_count;
  }
  std::ranges::sort(holding, {}, &PlannedProbe::id);
  const ProbeId first_new_id = prober_.next_id();
  std::vector<PlannedProbe> added =
      prober_.make_binder()->replan(holding, outage, first_new_id).probes;
  std::erase_if(added, [&](const PlannedProbe& probe) { return probe.id < first_new_id; });
  // They are bound as if the outage lasted, and routing may have taken the links back.
  const std::vector<TracedProbe> traced = prober_.binder().retrace(added);
  for (std::size_t at = 0; at < added.size(); ++at) {
    if (traced[at].is_stale) continue;
    PlannedProbe& probe = added[at];
    prober_.enlist(probe);
    slots_.push_back(
        {.probe = std::move(probe), .packets = packets, .is_substitute = true, .is_watched = true});
  }
}

std::vector<PlannedProbe> StandingProbes::twins_of_dead_flows() const {
  std::vector<PlannedProbe> twins;
  const auto add = [&](const Path& path, std::optional<SourcePort> used,
                       std::span<const SourcePort> ports) {
    if (path.empty()) return;
    for (const SourcePort port : ports.first(std::min(ports.size(), twins_per_way))) {
      if (port == used) continue;
      twins.push_back(one_way_along(*prober_.fabric().topology, path));
      twins.back().sport = port;
      prober_.binder().label(twins.back());
    }
  };
  for (const Slot& slot : slots_) {
    if (!slot.was_all_lost || twins.size() >= twin_limit) continue;
    add(slot.probe.path, slot.probe.sport, slot.ports);
    add(slot.probe.reply_path, slot.probe.reply_sport, slot.reply_ports);
  }
  return twins;
}

std::vector<PlannedProbe> StandingProbes::across(LinkId link, Footprints& footprints) const {
  std::vector<PlannedProbe> probes;
  for (const Slot& slot : slots_) {
    const PlannedProbe& probe = slot.probe;
    if (slot.state != PathState::holds || probe.reply_path.empty() ||
        std::ranges::count(probe.path, link, link_of) == 0)
      continue;
    if (std::ranges::any_of(footprints.links(probe), [&](const LinkTerm& term) {
          return term.link == link && term.is_certain;
        }))
      probes.emplace_back(probe).role = ProbeRole::follow_up;
  }
  return probes;
}

std::vector<PlannedProbe> StandingProbes::planned() const {
  std::vector<PlannedProbe> probes;
  for (const Slot& slot : slots_)
    if (!slot.is_substitute && slot.probe.role == ProbeRole::standing) probes.push_back(slot.probe);
  std::ranges::sort(probes, {}, &PlannedProbe::id);
  return probes;
}

std::vector<ProbeId> StandingProbes::ids() const {
  std::vector<ProbeId> ids;
  ids.reserve(slots_.size());
  for (const Slot& slot : slots_) ids.push_back(slot.probe.id);
  return ids;
}

bool StandingProbes::has_lost_paths() const {
  return std::ranges::count(slots_, PathState::lost, &Slot::state) > 0;
}

double StandingProbes::round_cost() const {
  double cost = 0;
  for (const Slot& slot : slots_)
    cost += slot.packets * static_cast<double>(packet_cost(slot.probe, 1));
  return cost;
}

}  // namespace fabricscope::diagnosing
