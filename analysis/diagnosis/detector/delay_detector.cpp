#include "analysis/diagnosis/detector/delay_detector.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/diagnosis/solver/healthy_spread.h"
#include "model/basics/quantile.h"

namespace fabricscope::diagnosing {
namespace {

constexpr double own_deviations = 7;
/// A change below this share of the RTT is not worth a finding, however steady the fabric.
constexpr double own_margin = 0.04;
/// A baseline is used after this many rounds, and then averages over about this many.
constexpr std::uint32_t baseline_start_count = 2;
constexpr std::uint32_t baseline_span_count = 64;
/// The median of a shorter train is at the mercy of single packets.
constexpr std::uint32_t steady_train_count = 8;

bool is_timed(const Observation& observation) {
  const ProbeResult& result = observation.measurement->result;
  return result.status == ProbeStatus::ok && result.received > 0 && result.rtt_p50;
}

double p50_ns(const Observation& observation) {
  return to_ns(observation.measurement->result.rtt_p50.value_or(Duration::zero()));
}

double tail_of(const Observation& observation) {
  const auto& p99 = observation.measurement->result.rtt_p99;
  return p99 ? to_ns(*p99) - p50_ns(observation) : 0;
}

/// Beyond this, more packets no longer steady a median: the hosts themselves wander.
double steadying(double packet_count) { return std::sqrt(std::clamp(packet_count, 1.0, 100.0)); }
double steadying(const Observation& observation) {
  return steadying(observation.measurement->result.received);
}

/// A P99 rests on a packet or two, so a wide tail counts only if every slow round had one.
double least_slow_tail_ns(const PathTrack& track) {
  double least_ns = std::numeric_limits<double>::infinity();
  for (std::uint32_t age = 1; age <= std::min(track.slow_count, 3U); ++age) {
    const auto& sample = track.samples[(track.sample_count - age) % track.samples.size()];
    least_ns = std::min<double>(least_ns, sample.p99_ns - sample.p50_ns);
  }
  return least_ns;
}

std::uint32_t link_count_of(const PlannedProbe& probe) {
  return static_cast<std::uint32_t>(probe.path.size() + probe.reply_path.size());
}

}  // namespace

double DelayDetector::noise_ns(double packet_count) const {
  // Before there is a past, the tail tells: under a bell curve a median's error is half of it.
  return (noise_ns_ > 0 ? noise_ns_ : tail_ns_ / 2) / steadying(packet_count);
}

void DelayDetector::prepare(std::span<const Observation> standing) {
  rows_ = tracks_.record(evidence().now(), standing);
  taken_count_ = 0;
  timed_rows_.clear();
  excesses_ns_.clear();
  least_slow_excess_ns_ = std::numeric_limits<double>::infinity();
  std::vector<Observation> timed;
  std::ranges::copy_if(standing, std::back_inserter(timed), is_timed);
  if (timed.empty()) return;
  peers_.learn(timed);
  learn_noise(standing);
}

void DelayDetector::learn_noise(std::span<const Observation> standing) {
  std::vector<double> tails;
  std::vector<double> changes;
  std::vector<double> weights;
  std::vector<double> baselines;
  for (std::size_t at = 0; at < standing.size(); ++at) {
    const PathTrack& track = tracks_.all()[rows_[at]];
    if (!is_timed(standing[at]) || track.slow_count > 0) continue;
    tails.push_back(tail_of(standing[at]));
    if (track.baseline_count == 0) continue;
    changes.push_back(p50_ns(standing[at]) - track.baseline_ns);
    weights.push_back(steadying(standing[at]));
    baselines.push_back(track.baseline_ns);
  }
  // Two fifths of the way from the lowest to the highest, rounding down: faults only raise a tail.
  if (!tails.empty()) tail_ns_ = value_at_rank(std::span(tails), 1 + (tails.size() - 1) * 2 / 5);
  shift_ns_ = 0;
  if (changes.size() < 4) return;
  const double least_gap = own_margin * median(baselines);
  shift_ns_ = healthy_spread(changes, least_gap).centre;
  for (std::size_t at = 0; at < changes.size(); ++at)
    changes[at] = (changes[at] - shift_ns_) * weights[at];
  const double noise_ns = healthy_spread(changes, least_gap * median(weights)).deviation;
  // Quick to rise and slow to fall, since noisy spells come back.
  noise_ns_ += (noise_ns_ == 0 ? 1 : noise_ns > noise_ns_ ? 0.5 : 0.1) * (noise_ns - noise_ns_);
}

Expectation DelayDetector::expect_from_peers(const Observation& observation) const {
  Expectation expected = peers_.expect(*observation.probe);
  const double noise_margin_ns =
      (noise_ns_ > 0 ? own_deviations * noise_ns_ : tail_ns_) / steadying(observation);
  expected.margin_ns = std::max(expected.margin_ns, noise_margin_ns);
  return expected;
}

Hit DelayDetector::hit_of(const Observation& observation, double extra_ns) const {
  return {.probe = observation.probe->id,
          .path = observation.probe->path,
          .link_count = link_count_of(*observation.probe),
          .since = evidence().now(),
          .extra_ns = extra_ns,
          .extra_tail_ns = tail_of(observation) - tail_ns_};
}

void DelayDetector::observe(const Observation& observation) {
  if (taken_count_ < rows_.size()) {
    const std::uint32_t row = rows_[taken_count_++];
    if (is_timed(observation)) judge_standing(observation, row);
  } else if (is_timed(observation) && !timed_rows_.empty()) {
    judge_follow_up(observation);
  }
}

void DelayDetector::judge_standing(const Observation& observation, std::uint32_t row) {
  const PlannedProbe& probe = *observation.probe;
  PathTrack& track = tracks_.all()[row];
  const double rtt_ns = p50_ns(observation);
  Expectation expected = expect_from_peers(observation);
  // Peers keep their say where a baseline has crept up with a slowly growing fault.
  if (track.baseline_count >= baseline_start_count &&
      track.baseline_ns < expected.rtt_ns + 2 * expected.margin_ns)
    expected = {track.baseline_ns + std::max(shift_ns_, 0.0),
                std::max(own_deviations * noise_ns(observation.measurement->result.received),
                         own_margin * track.baseline_ns)};
  const double extra_ns = rtt_ns - expected.rtt_ns;
  timed_rows_.push_back(row);
  excesses_ns_.push_back(extra_ns);

  // Half the margin keeps a slow probe slow, and the baseline frozen.
  if (extra_ns <= expected.margin_ns * (track.slow_count >= 2 ? 0.5 : 1)) {
    track.slow_count = 0;
    track.baseline_count = std::min(track.baseline_count + 1, baseline_span_count);
    track.baseline_ns += (rtt_ns - track.baseline_ns) / track.baseline_count;
    if (extra_ns <= expected.margin_ns / 2)
      record_clean(crossings(probe.path, probe.reply_path), 1, link_count_of(probe));
    return;
  }
  if (track.slow_count++ == 0) track.slow_since = evidence().now();
  if (track.slow_count < 2 && evidence().now() > 0) return;
  // A stall over part of a train lifts its median a little and its tail a lot.
  const bool may_be_hosts = extra_ns > host_stall_ns ||
                            tail_of(observation) > std::max(host_stall_ns, 10 * extra_ns) ||
                            observation.measurement->result.received < steady_train_count;
  Hit hit = hit_of(observation, extra_ns);
  hit.has_lasted = track.slow_count >= (may_be_hosts ? 3U : 2U);
  hit.is_standing = true;
  hit.since = track.slow_since;
  hit.tail_ns = least_slow_tail_ns(track);
  hit.extra_tail_ns = hit.tail_ns - tail_ns_;
  least_slow_excess_ns_ = std::min(least_slow_excess_ns_, extra_ns);
  record(crossings(probe.path, probe.reply_path), std::move(hit));
}

void DelayDetector::judge_follow_up(const Observation& observation) {
  const PlannedProbe& probe = *observation.probe;
  // One-way times are not comparable with round trips, and there is nothing to follow up on.
  if (probe.reply_path.empty() || std::isinf(least_slow_excess_ns_)) return;
  const Expectation expected = expect_from_peers(observation);
  const double extra_ns = p50_ns(observation) - expected.rtt_ns;
  if (extra_ns > std::max(expected.margin_ns, least_slow_excess_ns_ / 4))
    record(crossings(probe.path, probe.reply_path), hit_of(observation, extra_ns));
  else if (std::max(extra_ns, 0.0) + expected.margin_ns < least_slow_excess_ns_ / 2)
    record_clean(crossings(probe.path, probe.reply_path), 1, link_count_of(probe));
}

/// Which probes are slow cannot tell two slow links of a triangle from two others; by how much can.
std::vector<LinkId> DelayDetector::links_without_excess() const {
  const LeastSquares& solver = tracks_.solver_for(timed_rows_);
  const std::vector<double> excesses_ns = solver.solve(excesses_ns_);
  std::vector<LinkId> links;
  for (LinkId link = 0; link < excesses_ns.size(); ++link)
    if (solver.determines(link) && std::abs(excesses_ns[link]) < least_slow_excess_ns_ / 16)
      links.push_back(link);
  return links;
}

Explanation DelayDetector::solve() {
  Explanation explanation = explain(sites(), evidence(), all_or_some_model());
  const auto is_unsettled = [](const Cause& cause) { return cause.rivals[0].probability < 0.99; };
  const auto is_node = [&](const Cause& cause) { return sites().is_node(cause.fit.site); };
  const std::vector<Cause>& causes = explanation.causes;
  if (causes.size() < 2 && std::ranges::none_of(causes, is_unsettled) &&
      std::ranges::none_of(causes, is_node))
    return explanation;
  return explain(sites(), evidence(), all_or_some_model(), links_without_excess());
}

}  // namespace fabricscope::diagnosing
