#include "analysis/diagnosis/detector/rate_detector.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "model/basics/quantile.h"
#include "model/basics/random.h"
#include "model/basics/sort_unique.h"

namespace fabricscope::diagnosing {
namespace {

bool has_two_sizes(const Observation& observation) {
  const ProbeResult& result = observation.measurement->result;
  return result.status == ProbeStatus::ok && result.contrast && result.contrast->extra_bytes != 0 &&
         result.rtt_min && result.rtt_p50;
}

/// What each extra bit costs the fastest packet, in nanoseconds.
double bit_time_of(const ProbeResult& result) {
  if (!result.contrast || !result.rtt_min) return 0;
  return to_ns(result.contrast->rtt_min - *result.rtt_min) / (8.0 * result.contrast->extra_bytes);
}

/// How far the median is behind the fastest packet, in nanoseconds for each extra bit.
double lag_of(const ProbeResult& result, double least_ns) {
  if (!result.contrast || !result.rtt_min || !result.rtt_p50) return 0;
  return std::max(to_ns(*result.rtt_p50 - *result.rtt_min), least_ns) /
         (8.0 * std::abs(result.contrast->extra_bytes));
}

}  // namespace

RateDetector::RateDetector(Context& context) : context_(context), tuning_(context.tuning.rate) {}

RateDetector::Track& RateDetector::track_of(const PlannedProbe& probe) {
  const auto [entry, is_new] = tracks_.try_emplace(context_.footprints.key(probe));
  Track& track = entry->second;
  track.last_seen = now_;
  if (!is_new) return track;
  track.probe = probe.id;
  track.ends = {probe.src, probe.dst};
  track.dispersion = tuning_.first_dispersion;
  double link_count = 0;
  for (const LinkTerm& term : context_.footprints.links(probe)) {
    if (term.is_certain) track.links.push_back(term);
    track.modelled += term.count / context_.topology->link(term.link).rate_gbps;
    link_count += term.count;
  }
  track.peers = mix(std::llround(link_count), std::llround(16 * std::log(track.modelled)));
  return track;
}

void RateDetector::begin_round(Tick tick, std::span<const Observation> standing) {
  now_ = tick;
  for (auto entry = tracks_.begin(); entry != tracks_.end();) {
    entry->second.sums[tick % window_rounds] = {};
    entry =
        entry->second.last_seen + window_rounds < tick ? tracks_.erase(entry) : std::next(entry);
  }
  for (Sums& sums : links_) sums[tick % window_rounds] = {};
  std::map<std::uint64_t, std::vector<Residue>> residues;
  std::vector<std::pair<Track*, const ProbeResult*>> rows;
  for (const Observation& observation : standing)
    if (has_two_sizes(observation))
      rows.emplace_back(&track_of(*observation.probe), &observation.measurement->result);
  for (const auto& [own, measured] : rows) {
    const Track& track = *own;
    const ProbeResult& result = *measured;
    residues[track.peers].push_back(
        {bit_time_of(result) - track.modelled,
         tuning_.error_factor * std::max(lag_of(result, tuning_.least_lag_ns), track.usual_lag) /
             std::sqrt(result.answered())});
  }
  for (auto& [key, own] : residues)
    if (own.size() >= tuning_.least_peer_count) learn_centre(own, peers_[key]);
  for (const auto& [track, result] : rows) add_result(*track, *result);
}

/// Hosts copy each byte too, and a switch may not wait for a whole frame. Peers share all that.
/// Those that wait in queues must not move the centre, or the others would look slow.
void RateDetector::learn_centre(std::vector<Residue>& residues, Peers& peers) const {
  std::ranges::sort(residues, {}, &Residue::error);
  const double widest = tuning_.steady_lag_ratio * residues[tuning_.least_peer_count - 1].error;
  std::vector<double> values;
  double error_sum = 0;
  for (const Residue& residue : residues) {
    if (residue.error > widest) break;
    values.push_back(residue.value);
    error_sum += residue.error;
  }
  // A median has pi / 2 times the variance of a mean.
  const auto count = static_cast<double>(values.size());
  const double weight = count / (std::numbers::pi / 2 * std::pow(error_sum / count, 2));
  peers.weight += weight - peers.weight / tuning_.peer_memory_rounds;
  peers.centre += (median(std::move(values)) - peers.centre) * weight / peers.weight;
}

/// Load narrows the gap, since small packets trail behind frames, and an idle path would then look
/// slow. So peers below the model are believed only where cut-through switches must be the cause.
double RateDetector::healthy_residue(const Track& track, const Peers& peers) const {
  const bool cuts_through =
      !context_.is_loaded && peers.centre < -tuning_.cut_through_share * track.modelled;
  return cuts_through ? peers.centre : std::max(peers.centre, 0.0);
}

void RateDetector::add(std::span<const Observation> observations) {
  for (const Observation& observation : observations)
    if (has_two_sizes(observation))
      add_result(track_of(*observation.probe), observation.measurement->result);
}

void RateDetector::add_result(Track& track, const ProbeResult& result) {
  const auto peers = peers_.find(track.peers);
  if (peers == peers_.end()) return;
  const double value = bit_time_of(result) - track.modelled - healthy_residue(track, peers->second);
  // A late fastest packet gives both a high value and a short lag, so that alone is not trusted.
  const double lag = lag_of(result, tuning_.least_lag_ns);
  const double error = tuning_.error_factor * std::max(lag, track.usual_lag);
  const double variance = error * error / result.answered();
  track.usual_lag += (lag - track.usual_lag) /
                     std::min<double>(track.sample_count + 1, tuning_.dispersion_memory_count);
  // From one value to the next, so that a lasting change counts once.
  if (track.sample_count++ > 0) {
    const double step = value - track.latest;
    const double square =
        std::min(step * step / (variance + track.latest_variance), tuning_.widest_square);
    track.dispersion += (square - track.dispersion) /
                        std::min<double>(track.sample_count, tuning_.dispersion_memory_count);
  }
  track.latest = value;
  track.latest_variance = variance;
  // A few values often vary less than they should, so only a far steadier probe is believed to
  // be.
  const double least = track.sample_count > 2 * tuning_.dispersion_memory_count
                           ? std::clamp(3 * track.dispersion, tuning_.least_dispersion, 1.0)
                           : 1;
  const double weight = 1 / (variance * std::max(track.dispersion, least));
  const double shared_error =
      std::hypot(1 / std::sqrt(peers->second.weight),
                 tuning_.host_cost_spread * std::max(peers->second.centre, 0.0));
  const auto enter = [&](Sums& sums, double count) {
    sums[now_ % window_rounds].weight += static_cast<float>(weight * count * count);
    sums[now_ % window_rounds].weighted += static_cast<float>(weight * count * value);
    sums[now_ % window_rounds].shared_error += static_cast<float>(weight * count * shared_error);
  };
  enter(track.sums, 1);
  links_.resize(context_.topology->link_count());
  for (const LinkTerm& term : track.links) enter(links_[term.link], term.count);
}

/// The error grows where the rounds disagree. No count of packets takes it below that of the peers.
auto RateDetector::estimate_over(const Sums& sums, std::uint32_t round_count) const -> Estimate {
  double weight = 0;
  double weighted = 0;
  double squares = 0;
  double shared_error = 0;
  std::uint32_t count = 0;
  Sum strongest;
  for (std::uint32_t age = 0; age < std::min(round_count, now_ + 1); ++age) {
    const Sum& sum = sums[(now_ - age) % window_rounds];
    if (sum.weight == 0) continue;
    weight += sum.weight;
    weighted += sum.weighted;
    shared_error += sum.shared_error;
    squares += double{sum.weighted} * sum.weighted / sum.weight;
    if (count++ == 0 || sum.weighted > strongest.weighted) strongest = sum;
  }
  if (count < tuning_.least_rounds) return {};
  const double scatter = (squares - weighted * weighted / weight) / (count - 1);
  const auto error_of = [&](double its_weight, double its_shared_error) {
    return std::hypot(std::sqrt(std::max(scatter, 1.0) / its_weight),
                      its_shared_error / its_weight);
  };
  const double rest = weight - strongest.weight;
  return {.value = weighted / weight,
          .error = error_of(weight, shared_error),
          .round_count = round_count,
          .score_of_rest = (weighted - strongest.weighted) / rest /
                           error_of(rest, shared_error - strongest.shared_error)};
}

auto RateDetector::estimate(const Sums& sums) const -> Estimate {
  Estimate best;
  for (std::uint32_t count = tuning_.least_rounds; count <= std::min(window_rounds, now_ + 1);
       ++count)
    if (const Estimate other = estimate_over(sums, count);
        other.round_count > 0 && (best.round_count == 0 || other.score() > best.score()))
      best = other;
  const Sum& latest = sums[now_ % window_rounds];
  const bool is_over =
      latest.weight > 0 &&
      latest.weighted / latest.weight + tuning_.doubt_deviations / std::sqrt(latest.weight) <
          best.value / 2;
  return is_over ? Estimate{} : best;
}

/// No error is less than that of the weights alone, so this spares most links their estimate.
bool RateDetector::may_score(const Sums& sums, double score) const {
  double weight = 0;
  double weighted = 0;
  for (std::uint32_t age = 0; age < std::min(window_rounds, now_ + 1); ++age) {
    weight += sums[(now_ - age) % window_rounds].weight;
    weighted += sums[(now_ - age) % window_rounds].weighted;
    if (weighted > 0 && weighted * weighted >= score * score * weight) return true;
  }
  return false;
}

bool RateDetector::is_slow(LinkId link, const Estimate& estimate) const {
  return estimate.score() >= tuning_.deviations &&
         estimate.score_of_rest >= tuning_.deviations_of_rest &&
         1 / (1 + estimate.value * context_.topology->link(link).rate_gbps) <
             tuning_.healthy_probed_share;
}

Verdict RateDetector::verdict_on(LinkId link, const Estimate& found,
                                 const TracksByLink& tracks) const {
  Verdict verdict{.symptom = Symptom::rate,
                  .kind = FindingKind::slow_link,
                  .existence = 1,
                  .first = now_ + 1 - found.round_count,
                  .last = now_};
  // The log odds of a link against no fault are half its squared score, over the same rounds.
  std::map<LinkId, double> odds;
  for (const Track* track : tracks.at(link)) {
    verdict.probes.push_back(track->probe);
    std::ranges::copy(track->ends, std::back_inserter(verdict.endpoints));
    for (const LinkTerm& term : track->links) odds[term.link] = 0;
  }
  sort_unique(verdict.probes);
  sort_unique(verdict.endpoints);
  const auto log_odds_of = [&](LinkId rival) {
    double weight = 0;
    double weighted = 0;
    for (const Track* track : tracks.at(rival)) {
      const double count = std::ranges::find(track->links, rival, &LinkTerm::link)->count;
      for (std::uint32_t age = 0; age < found.round_count; ++age) {
        weight += count * count * track->sums[(now_ - age) % window_rounds].weight;
        weighted += count * track->sums[(now_ - age) % window_rounds].weighted;
      }
    }
    return weighted > 0 ? weighted * weighted / weight / 2 : 0;
  };
  double log_total = 0;
  for (auto& [rival, value] : odds) log_total = log_sum(log_total, value = log_odds_of(rival));
  for (auto& [rival, value] : odds) value = std::exp(value - log_total);
  name_links(context_, odds, verdict);
  verdict.basis = {context_.sites.of_link(link), verdict.first, now_};
  const double rate_gbps = context_.topology->link(link).rate_gbps;
  const Physics& physics = context_.topology->physics();
  verdict.extra_delay_ns =
      found.value * 8 * static_cast<double>(physics.wire_bytes(physics.mtu_bytes));
  verdict.evidence.push_back(
      fmt::format("large packets lag behind small ones as if it ran at {:.2g}% of its {:g} Gb/s",
                  100 / (1 + found.value * rate_gbps), rate_gbps));
  return verdict;
}

void RateDetector::add_to(Sums& sums, const Track& track, float crossing_count) {
  for (std::size_t at = 0; at < window_rounds; ++at) {
    sums[at].weight += crossing_count * crossing_count * track.sums[at].weight;
    sums[at].weighted += crossing_count * track.sums[at].weighted;
    sums[at].shared_error += crossing_count * track.sums[at].shared_error;
  }
}

auto RateDetector::tracks_by_probe() const -> std::vector<const Track*> {
  std::vector<const Track*> all;
  all.reserve(tracks_.size());
  for (const auto& [key, track] : tracks_) all.push_back(&track);
  std::ranges::sort(all, {}, &Track::probe);
  return all;
}

/// Their slow rounds would otherwise be held against the other links of their probes.
void RateDetector::forget_mended_links() {
  bool has_forgotten = false;
  for (const LinkId link : std::exchange(slow_links_, {})) {
    if (const Estimate found = estimate(links_[link]); found.score() >= tuning_.doubt_deviations) {
      slow_links_.push_back(link);
      continue;
    }
    for (auto& [key, track] : tracks_) {
      if (std::ranges::count(track.links, link, &LinkTerm::link) == 0) continue;
      track.sums = {};
      has_forgotten = true;
    }
  }
  if (!has_forgotten) return;
  std::ranges::fill(links_, Sums{});
  for (const Track* track : tracks_by_probe())
    for (const LinkTerm& term : track->links) add_to(links_[term.link], *track, term.count);
}

std::vector<Verdict> RateDetector::verdicts(std::span<const LinkId> reported) {
  forget_mended_links();
  std::vector<std::pair<double, LinkId>> ranked;
  const auto is_reported = [&](LinkId link) { return std::ranges::binary_search(reported, link); };
  for (LinkId link = 0; link < links_.size(); ++link)
    if (is_reported(link)) {
      ranked.emplace_back(-INFINITY, link);
    } else if (may_score(links_[link], tuning_.deviations)) {
      if (const Estimate found = estimate(links_[link]); is_slow(link, found))
        ranked.emplace_back(-found.score(), link);
    }
  if (ranked.empty()) return {};
  std::ranges::sort(ranked);
  TracksByLink tracks;
  for (const Track* track : tracks_by_probe())
    for (const LinkTerm& term : track->links) tracks[term.link].push_back(track);

  std::vector<Verdict> verdicts;
  for (const auto& [score, link] : ranked) {
    Sums sums{};
    for (const Track* track : tracks[link])
      add_to(sums, *track, std::ranges::find(track->links, link, &LinkTerm::link)->count);
    const Estimate found = estimate(sums);
    if (is_slow(link, found))
      verdicts.push_back(verdict_on(link, found, tracks));
    else if (!is_reported(link))
      continue;
    if (is_slow(link, found) && is_reported(link)) verdicts.back().links = {link};
    // The probes across a slow link say nothing more of the others.
    const LinkId culprit =
        is_reported(link)
            ? link
            : context_.sites.link(context_.sites.of_link(verdicts.back().links.front()));
    if (std::ranges::count(slow_links_, culprit) == 0) slow_links_.push_back(culprit);
    for (const Track* spent : std::vector(tracks[culprit]))
      for (const LinkTerm& term : spent->links) std::erase(tracks[term.link], spent);
  }
  return verdicts;
}

bool RateDetector::has_most_of_its_rate(LinkId link) const {
  if (links_.empty()) return false;
  // Earlier rounds may be from before the fault, and far more precise.
  const Estimate found = estimate_over(links_[link], tuning_.least_rounds);
  const double at_half = 1 / context_.topology->link(link).rate_gbps;
  return found.round_count > 0 && found.value + tuning_.doubt_deviations * found.error < at_half;
}

std::optional<RateDoubt> RateDetector::most_doubtful(std::span<const LinkId> queued) const {
  std::optional<LinkId> best;
  double best_score = 0;
  const auto consider = [&](LinkId link, bool is_queued) {
    if (links_[link][now_ % window_rounds].weight == 0 ||
        (!is_queued && !may_score(links_[link], tuning_.doubt_deviations)))
      return;
    const Estimate found = estimate(links_[link]);
    const double score = found.score();
    // Well past the threshold it stays a finding without them.
    const bool is_settled =
        score > 1.5 * tuning_.deviations && found.score_of_rest >= tuning_.deviations_of_rest;
    if ((!is_queued && score < tuning_.doubt_deviations) || is_settled ||
        (best && score <= best_score) || has_most_of_its_rate(link))
      return;
    best = link;
    best_score = score;
  };
  for (LinkId link = 0; link < links_.size(); ++link)
    consider(link, std::ranges::binary_search(queued, link));
  if (!best) return std::nullopt;
  return RateDoubt{*best, best_score < tuning_.likely_deviations ? tuning_.doubt_packet_count
                                                                 : tuning_.likely_packet_count};
}

}  // namespace fabricscope::diagnosing
