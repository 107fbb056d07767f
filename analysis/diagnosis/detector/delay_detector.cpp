#include "analysis/diagnosis/detector/delay_detector.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "analysis/diagnosis/detector/probe_level.h"
#include "analysis/diagnosis/solver/healthy_spread.h"
#include "model/basics/quantile.h"

namespace fabricscope::diagnosing {
namespace {

bool is_timed(const Observation& observation) {
  const ProbeResult& result = observation.measurement->result;
  return result.status == ProbeStatus::ok && result.answered() > 0 && result.rtt_p50;
}

bool is_pinned(const Observation& observation) {
  return observation.probe->footprint == Footprint::pinned;
}

double timed_count(const Observation& observation) {
  return diagnosing::timed_count(observation.measurement->result);
}

/// From P50 to another of the row's times, and zero where that is not measured.
double beyond_p50_ns(const Observation& observation, std::optional<Duration> ProbeResult::*time) {
  const ProbeResult& result = observation.measurement->result;
  return result.*time && result.rtt_p50 ? to_ns(*(result.*time) - *result.rtt_p50) : 0;
}

double lag_ns(const Observation& observation) {
  return -beyond_p50_ns(observation, &ProbeResult::rtt_min);
}

double p90_lead_ns(const Observation& observation) {
  return lag_ns(observation) + beyond_p50_ns(observation, &ProbeResult::rtt_p90);
}

double level_ns(const Observation& observation) {
  return diagnosing::level_ns(*observation.probe, observation.measurement->result);
}

/// Beyond this, more packets no longer steady a median: the hosts themselves wander.
double steadying(double packet_count) { return std::sqrt(std::clamp(packet_count, 1.0, 100.0)); }
double steadying(const Observation& observation) { return steadying(timed_count(observation)); }

/// Two fifths of the way from the lowest to the highest, rounding down: faults only raise a tail.
void take_usual(std::vector<double> values, double& usual) {
  if (!values.empty()) usual = value_at_rank(std::span(values), 1 + (values.size() - 1) * 2 / 5);
}

/// A P99 rests on a packet or two, so a wide tail counts only if every slow round had one.
void describe_slow_rounds(const PathTrack& track, double usual_p90_ns, Hit& hit) {
  hit.tail_ns = std::numeric_limits<double>::infinity();
  std::vector<double> lags_ns;
  for (std::uint32_t age = 1; age <= std::min<std::size_t>(track.slow_count, track.samples.size());
       ++age) {
    const auto& sample = track.samples[(track.sample_count - age) % track.samples.size()];
    if (sample.p50_ns == 0) continue;
    if (age <= 3) hit.tail_ns = std::min<double>(hit.tail_ns, sample.p99_ns - sample.p50_ns);
    if (sample.min_ns > 0) lags_ns.push_back(sample.p50_ns - sample.min_ns);
    if (sample.p90_ns > 0 && sample.min_ns > 0)
      hit.p90_rises_ns.push_back(sample.p90_ns - sample.min_ns - static_cast<float>(usual_p90_ns));
  }
  if (!lags_ns.empty()) hit.extra_lag_ns = median(lags_ns) - hit.usual_lag_ns;
}

}  // namespace

double DelayDetector::noise_ns(double packet_count, bool is_pinned) const {
  const Noise& noise = noises_[is_pinned ? 1 : 0];
  // Before there is a past, the tail tells: under a bell curve a median's error is half of it.
  return (noise.deviation_ns > 0 ? noise.deviation_ns : noise.tail_ns / 2) /
         steadying(packet_count);
}

void DelayDetector::prepare(std::span<const Observation> standing) {
  judgements_.clear();
  for (const std::uint32_t row : tracks_.record(evidence().now(), standing))
    judgements_.push_back({row});
  taken_count_ = 0;
  timed_rows_.clear();
  excesses_ns_.clear();
  link_excesses_ns_.clear();
  least_slow_excess_ns_ = std::numeric_limits<double>::infinity();
  std::vector<PeerBaselines::Member> timed;
  take_levels(standing);
  for (std::size_t at = 0; at < standing.size(); ++at)
    if (const PathTrack& track = tracks_.all()[judgements_[at].row]; is_timed(standing[at]))
      timed.push_back({&track.makeup, track.links, judgements_[at].level_ns});
  if (timed.empty()) return;
  peers_.learn(timed);
  for (const bool pinned : {false, true}) learn_noise(standing, pinned);
  watch_for_relief(standing);
  hiccups_.begin_round(timed.size(), sites().topology().endpoints().size());
  // All are judged before any is recorded, since those that recover tell what a hiccup is.
  for (std::size_t at = 0; at < standing.size(); ++at)
    if (is_timed(standing[at])) judge(standing[at], judgements_[at]);
}

/// Hosts drift from round to round, and move the fastest packet as they do all others. A slow path
/// in a spray does not. So a sprayed probe's level is taken without an ordinary move of its
/// fastest.
void DelayDetector::take_levels(std::span<const Observation> standing) {
  const auto floor_ns = [&](std::size_t at) {
    return to_ns(standing[at].measurement->result.rtt_min.value_or(Duration::zero()));
  };
  std::vector<double> moves_ns;
  for (std::size_t at = 0; at < standing.size(); ++at)
    if (const PathTrack& track = tracks_.all()[judgements_[at].row];
        is_timed(standing[at]) && !track.is_pinned && track.floor_ns > 0 && floor_ns(at) > 0)
      moves_ns.push_back(std::abs(floor_ns(at) - track.floor_ns));
  if (!moves_ns.empty()) {
    constexpr double deviations_per_median = 1.5;
    const double now_ns = tuning().delay.own_deviations * deviations_per_median * median(moves_ns);
    drift_limit_ns_ += (drift_limit_ns_ == 0 ? 1 : 0.25) * (now_ns - drift_limit_ns_);
  }
  for (std::size_t at = 0; at < standing.size(); ++at) {
    if (!is_timed(standing[at])) continue;
    PathTrack& track = tracks_.all()[judgements_[at].row];
    judgements_[at].level_ns = level_ns(standing[at]);
    if (track.is_pinned || floor_ns(at) == 0) continue;
    if (track.floor_ns == 0) track.floor_ns = floor_ns(at);
    if (const double move_ns = floor_ns(at) - track.floor_ns; move_ns <= drift_limit_ns_)
      judgements_[at].level_ns -= move_ns;
  }
}

void DelayDetector::learn_noise(std::span<const Observation> standing, bool pinned) {
  std::vector<double> tails;
  std::vector<double> shoulders;
  std::vector<double> lags;
  std::vector<double> changes;
  std::vector<double> weights;
  std::vector<double> baselines;
  for (std::size_t at = 0; at < standing.size(); ++at) {
    const Observation& observation = standing[at];
    const PathTrack& track = tracks_.all()[judgements_[at].row];
    if (!is_timed(observation) || is_pinned(observation) != pinned || track.slow_count > 0)
      continue;
    tails.push_back(beyond_p50_ns(observation, &ProbeResult::rtt_p99));
    shoulders.push_back(beyond_p50_ns(observation, &ProbeResult::rtt_p90));
    lags.push_back(lag_ns(observation));
    if (track.baseline_count == 0) continue;
    changes.push_back(judgements_[at].level_ns - track.baseline_ns);
    weights.push_back(steadying(observation));
    baselines.push_back(track.baseline_ns);
  }
  Noise& noise = noises_[pinned ? 1 : 0];
  take_usual(std::move(tails), noise.tail_ns);
  take_usual(std::move(shoulders), noise.shoulder_ns);
  take_usual(std::move(lags), noise.lag_ns);
  noise.shift_ns = 0;
  if (changes.size() < 4) return;
  const double least_gap = tuning().delay.own_margin * median(baselines);
  // Where most probes turn slow at once, those that do not are the ones to learn from.
  const double known_ns = tuning().delay.own_deviations * noise.deviation_ns;
  std::vector<std::size_t> kept;
  for (std::size_t at = 0; at < changes.size(); ++at)
    if (changes[at] <= std::max(least_gap, known_ns / weights[at])) kept.push_back(at);
  if (noise.deviation_ns > 0 && kept.size() >= std::max<std::size_t>(4, changes.size() / 16)) {
    for (std::size_t at = 0; at < kept.size(); ++at) {
      changes[at] = changes[kept[at]];
      weights[at] = weights[kept[at]];
    }
    changes.resize(kept.size());
  }
  noise.shift_ns = healthy_spread(changes, least_gap).centre;
  for (std::size_t at = 0; at < changes.size(); ++at)
    changes[at] = (changes[at] - noise.shift_ns) * weights[at];
  const double now_ns = healthy_spread(changes, least_gap * median(weights)).deviation;
  // Quick to rise and slow to fall, since noisy spells come back.
  double& usual_ns = noise.deviation_ns;
  usual_ns += (usual_ns == 0 ? 1 : now_ns > usual_ns ? 0.5 : 0.1) * (now_ns - usual_ns);
}

Expectation DelayDetector::expect_from_peers(const Observation& observation,
                                             const Makeup& makeup) const {
  const Noise& noise = noises_[is_pinned(observation) ? 1 : 0];
  Expectation expected = peers_.expect(makeup);
  const double noise_margin_ns =
      noise.deviation_ns > 0 ? tuning().delay.own_deviations * noise.deviation_ns : noise.tail_ns;
  expected.margin_ns = std::max(expected.margin_ns, noise_margin_ns / steadying(observation));
  return expected;
}

Expectation DelayDetector::expect(const Observation& observation, const PathTrack& track) const {
  const Tuning::Delay& delay = tuning().delay;
  Expectation peers = expect_from_peers(observation, track.makeup);
  peers.rtt_ns += track.accepted_ns;
  // Peers keep their say where a baseline has crept up with a slowly growing fault.
  if (track.baseline_count < delay.baseline_start_count ||
      track.baseline_ns >= peers.rtt_ns + 2 * (peers.margin_ns + delay.long_cable_ns))
    return peers;
  // A noisy host's probes stray further than most.
  const double own_ns = track.baseline_count >= delay.telling_round_count ? track.stray_ns : 0;
  const double usual_ns = noise_ns(timed_count(observation), track.is_pinned);
  return {track.baseline_ns + std::max(noises_[track.is_pinned ? 1 : 0].shift_ns, 0.0),
          std::max(delay.own_deviations * std::max(usual_ns, own_ns),
                   delay.own_margin * track.baseline_ns)};
}

/// A queue that DCQCN keeps short is lost among hosts that drift. But they move all packets alike,
/// and it leaves most behind the fastest. Nothing where the level is clearly slow by itself.
std::optional<double> DelayDetector::new_queue_ns(const Observation& observation,
                                                  const PathTrack& track, double extra_ns) const {
  const Tuning::Delay& delay = tuning().delay;
  if (!track.has_minimum || track.baseline_count < delay.baseline_start_count ||
      timed_count(observation) <
          (track.is_pinned ? delay.steady_train_count : delay.clearing_train_count) ||
      extra_ns > track.margin_ns)
    return std::nullopt;
  const auto has_grown = [&](double lead_ns, double usual_ns, double stray_ns) {
    return lead_ns - usual_ns >
           std::max({delay.own_deviations * stray_ns, usual_ns, delay.least_queue_ns}) *
               (track.has_lasted ? 0.5 : 1);
  };
  // A guess at the mean wait. In a spray, as few as a tenth of the packets meet the queue.
  const double least_ns = (p90_lead_ns(observation) - track.p90_ns) / (track.is_pinned ? 2 : 10);
  if (track.is_pinned && has_grown(lag_ns(observation), track.lag_ns, track.lag_stray_ns))
    return lag_ns(observation) - track.lag_ns;
  if (has_grown(p90_lead_ns(observation), track.p90_ns, track.p90_stray_ns))
    return std::max(extra_ns, least_ns);
  return std::nullopt;
}

void DelayDetector::judge(const Observation& observation, Judgement& judgement) {
  PathTrack& track = tracks_.all()[judgement.row];
  const Tuning::Delay& delay = tuning().delay;
  // Rows with other columns come from another release or tool, whose packets take other times.
  if (const bool has_minimum = observation.measurement->result.rtt_min.has_value();
      std::exchange(track.has_minimum, has_minimum) != has_minimum)
    track.baseline_count = 0;
  const double rtt_ns = judgement.level_ns;
  const Expectation expected = expect(observation, track);
  track.margin_ns = expected.margin_ns;
  auto queued_ns = new_queue_ns(observation, track, rtt_ns - expected.rtt_ns);
  // A host's long stall spoils a mean. And a queue that no counter has shown yet is more likely a
  // host that is short of CPU. Such a round is passed over, unless they keep coming.
  const bool is_spoilt =
      (!is_loaded() && std::exchange(queued_ns, std::nullopt)) ||
      (!track.is_pinned && beyond_p50_ns(observation, &ProbeResult::rtt_p99) > delay.spoiling_ns);
  const std::uint32_t passed_count = std::min(track.spoilt_count, delay.spoilt_round_limit);
  track.spoilt_count = is_spoilt ? track.spoilt_count + 1 : 0;
  if (is_spoilt && track.spoilt_count <= delay.spoilt_round_limit) return;
  judgement.is_made = true;
  const double extra_ns = judgement.extra_ns = queued_ns.value_or(rtt_ns - expected.rtt_ns);
  judgement.is_queued = queued_ns.has_value();
  timed_rows_.push_back(judgement.row);
  excesses_ns_.push_back(extra_ns);

  // Half the margin keeps a slow probe slow, and the baseline frozen.
  const bool is_slow = queued_ns || extra_ns > expected.margin_ns * (track.has_lasted ? 0.5 : 1);
  const bool is_other_trouble =
      !track.has_lasted && (extra_ns > delay.widest_excess_ratio * track.least_excess_ns ||
                            delay.widest_excess_ratio * extra_ns < track.least_excess_ns);
  if (track.slow_count > 0 && (!is_slow || is_other_trouble)) {
    hiccups_.add(track.src, track.dst, track.least_excess_ns, track.slow_count, track.has_lasted);
    track.slow_count = 0;
    track.has_lasted = false;
  }
  if (is_slow) {
    if (track.slow_count++ == 0) track.slow_since = evidence().now() - passed_count;
    track.least_excess_ns =
        track.slow_count == 1 ? extra_ns : std::min(track.least_excess_ns, extra_ns);
    return;
  }
  judgement.is_clean = extra_ns <= expected.margin_ns / 2;
  track.baseline_count = std::min(track.baseline_count + 1, delay.baseline_span_count);
  const auto average = [&](double& mean, double value) {
    mean += (value - mean) / track.baseline_count;
  };
  if (track.baseline_count > 1) average(track.stray_ns, std::abs(rtt_ns - track.baseline_ns));
  average(track.baseline_ns, rtt_ns);
  if (track.baseline_count > 1) {
    average(track.lag_stray_ns, std::abs(lag_ns(observation) - track.lag_ns));
    average(track.p90_stray_ns, std::abs(p90_lead_ns(observation) - track.p90_ns));
  }
  average(track.lag_ns, lag_ns(observation));
  average(track.p90_ns, p90_lead_ns(observation));
}

void DelayDetector::observe(const Observation& observation) {
  if (taken_count_ < judgements_.size()) {
    const Judgement& judgement = judgements_[taken_count_++];
    if (judgement.is_made) record_standing(observation, judgement);
  } else if (is_timed(observation) && !timed_rows_.empty()) {
    judge_follow_up(observation);
  }
}

bool DelayDetector::is_steady_step(const PathTrack& track) const {
  if (!track.is_pinned || track.baseline_count < tuning().delay.baseline_start_count ||
      (last_relief_ && *last_relief_ + tuning().shape.relief_rounds >= track.slow_since))
    return false;
  double least_ns = std::numeric_limits<double>::infinity();
  double most_ns = 0;
  for (std::uint32_t age = 1; age <= std::min<std::size_t>(track.slow_count, track.samples.size());
       ++age) {
    const float min_ns = track.samples[(track.sample_count - age) % track.samples.size()].min_ns;
    if (min_ns == 0) continue;
    least_ns = std::min(least_ns, min_ns - track.usual_floor_ns());
    most_ns = std::max(most_ns, min_ns - track.usual_floor_ns());
  }
  return most_ns > track.least_excess_ns / 2 &&
         most_ns - least_ns < tuning().shape.floor_tolerance * most_ns;
}

/// A fault makes no packet faster. Traffic that moves does, as the queues that it leaves drain.
void DelayDetector::watch_for_relief(std::span<const Observation> standing) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < standing.size(); ++at) {
    const PathTrack& track = tracks_.all()[judgements_[at].row];
    const std::optional<Duration>& fastest = standing[at].measurement->result.rtt_min;
    count += is_timed(standing[at]) && fastest && track.is_pinned && track.baseline_count > 0 &&
             track.usual_floor_ns() - to_ns(*fastest) >
                 std::max(tuning().delay.hidden_ns, track.margin_ns);
  }
  if (count > 1) last_relief_ = evidence().now();
}

void DelayDetector::record_standing(const Observation& observation, const Judgement& judgement) {
  const Tuning::Delay& delay = tuning().delay;
  const PlannedProbe& probe = *observation.probe;
  PathTrack& track = tracks_.all()[judgement.row];
  if (judgement.is_clean) return record_clean(footprints().crossings(probe), 1);
  if (track.slow_count < (evidence().now() > 0 ? 2U : 1U)) return;
  const double extra_ns = judgement.extra_ns;
  // A stall over part of a train lifts its median a little and its tail a lot.
  const bool may_be_hosts = extra_ns > delay.host_stall_ns || !track.is_pinned ||
                            beyond_p50_ns(observation, &ProbeResult::rtt_p99) >
                                std::max(delay.host_stall_ns, 10 * extra_ns) ||
                            timed_count(observation) < delay.steady_train_count;
  const std::uint32_t needed_count = std::max(
      may_be_hosts ? 3U : 2U, hiccups_.rounds_needed(probe.src, probe.dst, track.least_excess_ns));
  track.has_lasted = track.has_lasted || track.slow_count >= needed_count;

  const Noise& noise = noises_[track.is_pinned ? 1 : 0];
  const bool has_past = track.baseline_count >= delay.baseline_start_count;
  Hit hit{.path = probe.path,
          .has_lasted = track.has_lasted,
          .is_standing = true,
          .since = track.slow_since,
          .extra_ns = extra_ns,
          .usual_lag_ns = has_past ? track.lag_ns : noise.lag_ns,
          .is_steady_step = is_steady_step(track),
          .was_always_slow = !has_past};
  describe_slow_rounds(track, has_past ? track.p90_ns : noise.lag_ns + noise.shoulder_ns, hit);
  if (judgement.is_queued && track.is_pinned) hit.extra_lag_ns = extra_ns;
  hit.extra_tail_ns = hit.tail_ns - noise.tail_ns;
  least_slow_excess_ns_ = std::min(least_slow_excess_ns_, extra_ns);
  record_slow(observation, std::move(hit));
}

/// A site that few of the packets cross cannot move their median.
void DelayDetector::record_slow(const Observation& observation, Hit hit) {
  std::vector<Crossing>& crossed = footprints().crossings(*observation.probe);
  const double p50_ns = to_ns(observation.measurement->result.rtt_p50.value_or(Duration::zero()));
  if (observation.probe->footprint == Footprint::sprayed &&
      level_ns(observation) - p50_ns < hit.extra_ns / 2 &&
      std::ranges::any_of(crossed, &Crossing::is_certain))
    std::erase_if(crossed, [](const Crossing& crossing) { return crossing.count < 0.3F; });
  record(*observation.probe, crossed, std::move(hit));
}

void DelayDetector::judge_follow_up(const Observation& observation) {
  const PlannedProbe& probe = *observation.probe;
  // One-way times are not comparable with round trips, and there is nothing to follow up on.
  if (probe.reply_path.empty() || std::isinf(least_slow_excess_ns_)) return;
  if (!is_pinned(observation) &&
      beyond_p50_ns(observation, &ProbeResult::rtt_p99) > tuning().delay.spoiling_ns)
    return;
  Expectation expected =
      expect_from_peers(observation, peers_.makeup_of(probe, footprints().links(probe)));
  if (!is_pinned(observation)) expected.margin_ns += drift_limit_ns_;
  const double extra_ns = level_ns(observation) - expected.rtt_ns;
  const bool can_clear =
      is_pinned(observation) || timed_count(observation) >= tuning().delay.clearing_train_count;
  if (extra_ns > std::max(expected.margin_ns, least_slow_excess_ns_ / 4))
    record_slow(observation, {.path = probe.path, .since = evidence().now(), .extra_ns = extra_ns});
  else if (can_clear && std::max(extra_ns, 0.0) + expected.margin_ns < least_slow_excess_ns_ / 2)
    record_clean(footprints().crossings(probe), 1);
}

bool DelayDetector::has_no_queue(LinkId link) const {
  return std::ranges::any_of(judgements_, [&](const Judgement& judgement) {
    const PathTrack& track = tracks_.all()[judgement.row];
    return judgement.is_clean && track.is_pinned &&
           std::ranges::count(track.links, link, &LinkTerm::link) > 0;
  });
}

void DelayDetector::accept(std::span<const ProbeId> probes) {
  for (const Judgement& judgement : judgements_) {
    PathTrack& track = tracks_.all()[judgement.row];
    if (track.slow_count == 0 || !std::ranges::binary_search(probes, track.probe)) continue;
    track.accepted_ns += track.least_excess_ns;
    track.slow_count = track.baseline_count = 0;
    track.has_lasted = false;
  }
}

void DelayDetector::solve_for_links() const {
  if (!link_excesses_ns_.empty()) return;
  link_excesses_ns_.resize(sites().topology().link_count());
  if (timed_rows_.empty()) return;
  const LeastSquares& solver = tracks_.solver_for(timed_rows_);
  const std::vector<double> excesses_ns = solver.solve(excesses_ns_);
  for (LinkId link = 0; link < excesses_ns.size(); ++link)
    if (solver.determines(link)) link_excesses_ns_[link] = excesses_ns[link];
}

std::optional<double> DelayDetector::excess_ns(LinkId link) const {
  solve_for_links();
  return link_excesses_ns_[link];
}

/// Which probes are slow cannot tell two slow links of a triangle from two others; by how much can.
LinkHints DelayDetector::hints() const {
  const Topology& topology = sites().topology();
  // A link's value is trusted only if every probe across it has long been slow by that much.
  std::vector<double> room_ns(topology.link_count(), std::numeric_limits<double>::infinity());
  std::vector<double> margins_ns(topology.link_count());
  for (std::size_t at = 0; at < timed_rows_.size(); ++at) {
    const PathTrack& track = tracks_.all()[timed_rows_[at]];
    // A level whose packets vary widely is itself too rough to be split up.
    const auto& latest = track.samples[(track.sample_count - 1) % track.samples.size()];
    const double spread_ns =
        latest.min_ns > 0 ? latest.p50_ns - latest.min_ns : (latest.p99_ns - latest.p50_ns) / 4;
    for (const LinkTerm& term : track.links) {
      room_ns[term.link] =
          std::min(room_ns[term.link], track.has_lasted ? excesses_ns_[at] / term.count : 0);
      margins_ns[term.link] = std::max({margins_ns[term.link], track.margin_ns, spread_ns});
    }
  }
  const auto is_convicted = [&](LinkId link) {
    const double own_ns = excess_ns(link).value_or(0);
    return own_ns > margins_ns[link] && room_ns[link] > 0.8 * own_ns;
  };
  // Links that are all slower by about as much are their node's fault.
  std::vector<bool> is_slow_node(topology.node_count());
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const auto arcs = topology.arcs_from(node);
    double most_ns = 0;
    for (const ArcId arc : arcs) most_ns = std::max(most_ns, excess_ns(link_of(arc)).value_or(0));
    is_slow_node[node] =
        arcs.size() > 1 && std::ranges::all_of(arcs, [&](ArcId arc) {
          return room_ns[link_of(arc)] > 0 && 3 * excess_ns(link_of(arc)).value_or(0) >= most_ns;
        });
  }
  LinkHints hints;
  for (LinkId link = 0; link < topology.link_count(); ++link) {
    const std::optional<double> own_ns = excess_ns(link);
    const Link& ends = topology.link(link);
    if (own_ns && std::abs(*own_ns) < least_slow_excess_ns_ / 16)
      hints.cleared.push_back(link);
    else if (is_convicted(link) && !is_slow_node[ends.a] && !is_slow_node[ends.b])
      hints.convicted.push_back(link);
  }
  return hints;
}

Explanation DelayDetector::solve() {
  const FaultModel model = all_or_some_model(tuning().priors);
  Explanation explanation = explain_by(model);
  const auto is_unsettled = [](const Cause& cause) { return cause.rivals[0].probability < 0.99; };
  const auto is_node = [&](const Cause& cause) { return sites().is_node(cause.fit.site); };
  const std::vector<Cause>& causes = explanation.causes;
  if (causes.size() < 2 && std::ranges::none_of(causes, is_unsettled) &&
      std::ranges::none_of(causes, is_node))
    return explanation;
  return explain_by(model, hints());
}

}  // namespace fabricscope::diagnosing
