#include "analysis/diagnosis/detector/loss_detector.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/diagnosis/detector/passages.h"

namespace fabricscope::diagnosing {
namespace {

constexpr int steady_level_count = 12;
/// The levels up to 2% or so are the usual ones of a bad cable.
constexpr int usual_level_count = 5;

FaultModel loss_model(double background, const Tuning& tuning) {
  FaultModel model{.background = background, .priors = tuning.priors};
  const Tuning::Priors& priors = tuning.priors;
  const double lowest =
      std::max(tuning.loss.least_rate, tuning.loss.least_over_background * background);
  for (int step = 0; step < steady_level_count; ++step) {
    const double prior = step == 0                  ? priors.lowest_level
                         : step < usual_level_count ? priors.usual_level
                                                    : priors.high_level;
    model.levels.push_back(
        {.steady = std::min(std::ldexp(lowest, step), 4.0), .log_prior = std::log(prior)});
  }
  for (const double share : {0.1, 0.3, 0.7})
    model.levels.push_back(
        {.patchy = -std::log1p(-share), .log_prior = std::log(priors.patchy_level)});
  return model;
}

/// A cause that has lost packets only on trains across a worse fault may just make up for a misfit
/// of that one's rate, start or end. It stays in doubt until follow-ups have tried it alone.
void doubt_shadowed(const Evidence& evidence, const Tuning& tuning, Explanation& explanation) {
  std::multimap<SiteId, Fit> sure;
  for (const Cause& cause : explanation.causes)
    if (cause.existence > tuning.incidents.opening_existence)
      sure.emplace(cause.fit.site, cause.fit);
  for (Cause& cause : explanation.causes) {
    const auto is_shadowed = [&](std::uint32_t index) {
      const Hit& hit = evidence.hits()[index];
      return std::ranges::any_of(hit.crossings, [&](const Crossing& crossing) {
        const auto [first, end] = sure.equal_range(crossing.site);
        return crossing.is_certain() && std::any_of(first, end, [&](const auto& entry) {
                 const Fit& other = entry.second;
                 return other.level.steady > tuning.loss.shadowing_ratio * cause.fit.level.steady &&
                        other.first <= hit.tick + tuning.loss.shadow_lead_rounds;
               });
      });
    };
    if (cause.existence <= tuning.loss.shadowed_existence ||
        !std::ranges::all_of(cause.hits, is_shadowed))
      continue;
    const double scale = tuning.loss.shadowed_existence / cause.existence;
    cause.existence *= scale;
    for (Suspect& rival : cause.rivals) {
      const auto suspect =
          std::ranges::lower_bound(explanation.suspects, rival.site, {}, &Suspect::site);
      if (suspect != explanation.suspects.end() && suspect->site == rival.site &&
          suspect->probability == rival.probability)
        suspect->probability *= scale;
      rival.probability *= scale;
    }
  }
}

}  // namespace

std::vector<bool> explained_hits(const Evidence& evidence, const Explanation& explanation) {
  std::vector<bool> explained(evidence.hits().size());
  for (const Cause& cause : explanation.causes)
    if (cause.existence > 0.5)
      for (const std::uint32_t hit : cause.hits) explained[hit] = true;
  return explained;
}

void LossDetector::observe(const Observation& observation) {
  for_each_passage(observation, [&](const Passage& passage) {
    if (passage.is_dead(tuning().loss)) return;
    const PlannedProbe& probe = *observation.probe;
    const std::vector<Crossing>& crossed = footprints().crossings(probe, passage.way);
    if (passage.lost == 0) return record_clean(crossed, passage.sent);
    record(probe, crossed,
           {.trials = passage.sent, .failures = passage.lost, .path = passage.path(probe)});
  });
}

double LossDetector::background_beside(const Explanation& explanation) const {
  const std::vector<bool> explained = explained_hits(evidence(), explanation);
  // One loss more than was seen keeps a short history from passing for a perfect fabric.
  double lost = 1;
  double link_trials = evidence().link_trials();
  for (std::size_t at = 0; at < explained.size(); ++at) {
    const Hit& hit = evidence().hits()[at];
    if (explained[at])
      link_trials -= static_cast<double>(hit.trials) * hit.link_count;
    else
      lost += hit.failures;
  }
  return lost / (link_trials + tuning().loss.prior_link_trials);
}

Explanation LossDetector::solve() {
  double background =
      background_.value_or(std::min(background_beside({}), tuning().loss.hopeful_background));
  Explanation explanation;
  for (int attempt = 0; attempt < 4; ++attempt) {
    explanation = explain_by(loss_model(background, tuning()));
    const double found = background_beside(explanation);
    if (found < 1.15 * background && found > background / 1.3) break;
    background = found;
  }
  doubt_shadowed(evidence(), tuning(), explanation);
  return explanation;
}

void LossDetector::forget_ended(LinkId link) {
  std::optional<Fit> ended;
  for (const Cause& cause : explanation().causes)
    if (!sites().is_node(cause.fit.site) && sites().link(cause.fit.site) == link &&
        cause.fit.last < evidence().now())
      ended = cause.fit;
  if (!ended) return;
  // It may have lasted into the next round.
  discard([&](const Hit& hit) {
    return hit.tick <= ended->last + 1 &&
           std::ranges::count(hit.crossings, ended->site, &Crossing::site) > 0;
  });
}

void LossDetector::end_round() {
  if (evidence().link_trials() > 0) background_ = background_beside(explanation());
}

}  // namespace fabricscope::diagnosing
