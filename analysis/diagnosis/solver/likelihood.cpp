#include "analysis/diagnosis/solver/likelihood.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>

namespace fabricscope::diagnosing {
namespace {

constexpr float impossible = -std::numeric_limits<float>::infinity();

/// A struck train of n loses k with a chance proportional to 1/k, in any of C(n, k) patterns.
double log_struck_pattern(const Hit& hit) {
  if (hit.trials == 1) return 0;
  const double n = hit.trials;
  const double k = hit.failures;
  const double log_patterns = std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1);
  return -std::log(k * (std::log(n) + 0.6)) - log_patterns;
}

/// A site takes no more of a train than crosses it, unless whole flows take one path.
float strike_of(const Hit& hit, const Crossing& crossing) {
  const double crossed = static_cast<double>(hit.trials) * crossing.count;
  const bool is_too_many =
      hit.footprint == Footprint::sprayed && hit.failures > crossed + 3 * std::sqrt(crossed) + 1;
  return is_too_many ? 0 : struck_share(crossing, hit.trials);
}

/// With many failures the likelihood is narrower than the doubling levels, and sites that take
/// other shares of the same probes would win by their luck with the grid. It has the form F u - E
/// exp(u) in the level's logarithm u, which three levels give. Returns the integral, against the
/// middle one.
std::optional<double> log_sum_between_levels(double at_half, double at_double) {
  constexpr double least_failure_count = 12;
  const double expected = -2 * (at_half + at_double);
  const double failures = (at_double + expected) / std::numbers::ln2;
  if (failures < least_failure_count || failures > 2 * expected || expected > 2 * failures)
    return std::nullopt;
  return failures * std::log(failures / expected) - failures + expected +
         std::log(std::sqrt(2 * std::numbers::pi / failures) / std::numbers::ln2);
}

}  // namespace

double log_sum(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return low < high - 30 ? high : high + std::log1p(std::exp(low - high));
}

Likelihood::Likelihood(const Evidence& evidence, const FaultModel& model, std::uint32_t site_count)
    : evidence_(evidence),
      model_(model),
      states_(evidence.hits().size()),
      first_touch_(site_count + 2) {
  for (std::size_t level = 0; level < model.levels.size(); ++level) {
    steady_.at(level) = static_cast<float>(model.levels[level].steady);
    patchy_.at(level) = static_cast<float>(model.levels[level].patchy);
  }
  const std::vector<Hit>& hits = evidence.hits();
  for (const Hit& hit : hits)
    for (const Crossing& crossing : hit.crossings) ++first_touch_[crossing.site + 2];
  std::partial_sum(first_touch_.begin(), first_touch_.end(), first_touch_.begin());
  touches_.resize(first_touch_.back());
  for (std::uint32_t index = 0; index < hits.size(); ++index) {
    states_[index].log_struck = log_struck_pattern(hits[index]);
    for (const Crossing& crossing : hits[index].crossings)
      touches_[first_touch_[crossing.site + 1]++] = {
          index, crossing.count, strike_of(hits[index], crossing), crossing.ends_trace};
  }
}

/// A clean train's log likelihood is linear in both hazards, so the exposure accounts for every
/// train as if it were clean, and a hit only adds this correction.
double Likelihood::log_odds_against_clean(std::uint32_t hit, double steady, double patchy) const {
  const Hit& train = evidence_.hits()[hit];
  const double hazard = steady + model_.background * train.link_count;
  const double one_by_one = train.failures * std::log(std::expm1(hazard));
  if (patchy <= 0) return one_by_one;
  return log_sum(one_by_one,
                 std::log(std::expm1(patchy)) + states_[hit].log_struck + train.trials * hazard);
}

const Likelihood::Gains& Likelihood::gains(const Touch& touch) {
  HitState& state = states_[touch.hit];
  const std::pair key(touch.count, touch.strike);
  for (std::size_t at = 0; at < std::min<std::size_t>(state.known_count, state.keys.size()); ++at)
    if (state.keys[at] == key) return state.gains[at];
  const std::size_t place = state.known_count++ % state.keys.size();
  state.keys[place] = key;
  Gains& gains = state.gains[place];
  const double before = log_odds_against_clean(touch.hit, state.steady, state.patchy);
  gains = {};
  for (std::size_t at = 0; at < model_.levels.size(); ++at) {
    const Level& level = model_.levels[at];
    const double after =
        log_odds_against_clean(touch.hit, state.steady + touch.count * level.steady,
                               state.patchy + touch.strike * level.patchy);
    gains[at] = static_cast<float>(after - before);
  }
  return gains;
}

Fit Likelihood::fit(SiteId site) {
  const Tick oldest = evidence_.oldest();
  const Tick now = evidence_.now();
  const float log_prior_of_onset = model_.priors.log_onset;
  const float log_prior_of_end = model_.priors.log_end;
  const std::span<const Touch> all = touches(site);
  auto touch = all.begin();
  // For each level, the best stretch that ends in each round: a maximum subarray.
  std::array<Gains, max_window_rounds> stretches;
  Gains stretch{};
  Gains best;
  best.fill(impossible);
  float unused_bonus = model_.priors.trace_end_gain;
  for (Tick tick = oldest; tick <= now; ++tick) {
    const Exposure exposure = evidence_.exposure(site, tick);
    for (std::size_t at = 0; at < max_level_count; ++at)
      stretch[at] = std::max(stretch[at], log_prior_of_onset) - steady_[at] * exposure.trials -
                    patchy_[at] * exposure.trains;
    for (; touch != all.end() && evidence_.hits()[touch->hit].tick == tick; ++touch) {
      const Gains& gain = gains(*touch);
      const bool is_pointed_at = touch->ends_trace && states_[touch->hit].fault_count == 0;
      const float bonus = is_pointed_at ? std::exchange(unused_bonus, 0.0F) : 0;
      for (std::size_t at = 0; at < max_level_count; ++at) stretch[at] += gain[at] + bonus;
    }
    const float end = tick == now ? 0 : log_prior_of_end;
    for (std::size_t at = 0; at < max_level_count; ++at)
      best[at] = std::max(best[at], stretch[at] + end);
    stretches[tick - oldest] = stretch;
  }

  const auto weight = [&](std::size_t at) { return best[at] + model_.levels[at].log_prior; };
  std::size_t top = 0;
  for (std::size_t at = 1; at < model_.levels.size(); ++at)
    if (weight(at) > weight(top)) top = at;
  double sum = 0;
  for (std::size_t at = 0; at < model_.levels.size(); ++at)
    if (weight(at) > weight(top) - 12) sum += std::exp(weight(at) - weight(top));

  Fit fit{site, weight(top) + std::log(sum), model_.levels[top], now, now};
  if (top > 0 && top + 1 < model_.levels.size() && steady_[top] > 0 &&
      steady_[top + 1] == 2 * steady_[top])
    if (const auto whole =
            log_sum_between_levels(best[top - 1] - best[top], best[top + 1] - best[top]))
      fit.log_factor = weight(top) + *whole;
  if (stretch[top] < best[top])
    while (fit.last > oldest && stretches[fit.last - oldest][top] + log_prior_of_end < best[top])
      --fit.last;
  fit.first = fit.last;
  while (fit.first > oldest && stretches[fit.first - 1 - oldest][top] > log_prior_of_onset)
    --fit.first;
  return fit;
}

void Likelihood::refine(Fit& fit) const {
  const double start = fit.level.steady;
  if (start <= 0) return;
  const double trials = evidence_.exposure(fit.site, fit.first, fit.last).trials;
  for (int step = 0; step < 8; ++step) {
    double pull = 0;
    for (const Touch& touch : touches(fit.site)) {
      const Hit& hit = evidence_.hits()[touch.hit];
      if (hit.tick < fit.first || hit.tick > fit.last) continue;
      const double hazard = states_[touch.hit].steady + model_.background * hit.link_count +
                            touch.count * fit.level.steady;
      pull += static_cast<double>(hit.failures) * touch.count / -std::expm1(-hazard);
    }
    fit.level.steady = std::clamp(fit.level.steady * pull / trials, start / 4, start * 4);
  }
}

void Likelihood::shift(const Fit& fit, int sign) {
  for (const Touch& touch : touches(fit.site)) {
    const Tick tick = evidence_.hits()[touch.hit].tick;
    if (tick < fit.first || tick > fit.last) continue;
    HitState& state = states_[touch.hit];
    state.fault_count += sign;
    const bool is_free = state.fault_count == 0;
    state.steady =
        is_free ? 0 : std::max(0.0, state.steady + sign * double{touch.count} * fit.level.steady);
    state.patchy =
        is_free ? 0 : std::max(0.0, state.patchy + sign * double{touch.strike} * fit.level.patchy);
    state.known_count = 0;
  }
}

std::vector<std::uint32_t> Likelihood::hits_of(const Fit& fit) const {
  std::vector<std::uint32_t> hits;
  for (const Touch& touch : touches(fit.site)) {
    const Tick tick = evidence_.hits()[touch.hit].tick;
    if (tick >= fit.first && tick <= fit.last) hits.push_back(touch.hit);
  }
  return hits;
}

/// A cheap stand-in for a fit: the largest Poisson deviance of the failures since any round.
double Likelihood::surprise(SiteId site) const {
  const std::span<const Touch> all = touches(site);
  double failures = 0;
  double trials = 0;
  double best = 0;
  Tick counted_from = evidence_.now() + 1;
  for (std::size_t at = all.size(); at-- > 0;) {
    const Hit& hit = evidence_.hits()[all[at].hit];
    const HitState& state = states_[all[at].hit];
    const double explained = hit.trials * -std::expm1(-state.steady - state.patchy);
    if (state.fault_count > 0 && hit.failures < 1.5 * explained + 2) continue;
    while (counted_from > hit.tick) trials += evidence_.exposure(site, --counted_from).trials;
    failures += hit.failures - explained;
    const double expected = trials * model_.background * hit.link_count;
    const double deviance =
        failures > expected ? failures * std::log(failures / expected) - failures + expected : 0;
    best = std::max({best, deviance, 1e-9});
  }
  return best;
}

std::vector<SiteId> Likelihood::unexplained_sites(std::size_t limit) const {
  std::vector<std::pair<double, SiteId>> ranked;
  for (SiteId site = 0; site + 2 < first_touch_.size(); ++site) {
    if (touches(site).empty()) continue;
    if (const double value = surprise(site); value > 0) ranked.emplace_back(-value, site);
  }
  if (ranked.size() > limit) {
    std::ranges::nth_element(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(limit));
    ranked.resize(limit);
  }
  std::vector<SiteId> sites(ranked.size());
  std::ranges::transform(ranked, sites.begin(), &std::pair<double, SiteId>::second);
  std::ranges::sort(sites);
  return sites;
}

}  // namespace fabricscope::diagnosing
