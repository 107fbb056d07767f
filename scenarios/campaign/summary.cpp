#include "scenarios/campaign/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

constexpr std::size_t max_listed_severity_count = 8;

/// The outcomes of a class of faults, by the number of their trial.
using OutcomesByTrial = std::map<std::size_t, std::vector<const FaultOutcome*>>;

DetectionSummary summarise_detection(const OutcomesByTrial& trials) {
  PooledRatio found;
  PooledRatio right_cause;
  PooledRatio rounds;
  std::map<std::uint32_t, double> found_in;
  for (const auto& [trial, outcomes] : trials) {
    double found_count = 0;
    double right_count = 0;
    double timed_count = 0;
    double round_count = 0;
    for (const FaultOutcome* outcome : outcomes) {
      found_count += outcome->found ? 1 : 0;
      right_count += outcome->right_cause ? 1 : 0;
      if (!outcome->rounds_to_detect) continue;
      ++timed_count;
      round_count += *outcome->rounds_to_detect;
      ++found_in[*outcome->rounds_to_detect];
    }
    found.add_trial(found_count, static_cast<double>(outcomes.size()));
    right_cause.add_trial(right_count, static_cast<double>(outcomes.size()));
    rounds.add_trial(round_count, timed_count);
  }
  DetectionSummary summary{.fault_count = static_cast<std::uint64_t>(found.item_count()),
                           .recall = found.share(),
                           .right_cause = right_cause.share(),
                           .rounds_to_detect = rounds.mean()};
  if (summary.rounds_to_detect)
    summary.rounds_to_detect->low = std::max(summary.rounds_to_detect->low, 1.0);
  double so_far = 0;
  for (const auto& [round_count, count] : found_in) {
    so_far += count;
    summary.curve.emplace_back(round_count, so_far / found.item_count());
  }
  return summary;
}

/// The step of the series 1, 2, 5, 10, ... that holds a positive value.
std::pair<double, double> severity_bin(double severity) {
  // Edges are read from decimal text, so that they are the very numbers that users write.
  const int exponent = static_cast<int>(std::floor(std::log10(severity))) - 1;
  double low = 0;
  for (const int step : {5, 10, 20, 50, 100, 200}) {
    const double edge = parse_number(fmt::format("{}e{}", step, exponent)).value_or(0);
    if (edge > severity) return {low, edge};
    low = edge;
  }
  return {severity, severity};
}

KindSummary summarise_kind(const OutcomesByTrial& trials) {
  const TrueFault& sample = trials.begin()->second.front()->fault;
  KindSummary summary{
      sample.kind, sample.severity_key, sample.is_event, summarise_detection(trials), {}};
  if (summary.severity_key.empty()) return summary;
  std::set<double> sizes;
  for (const auto& [trial, outcomes] : trials)
    for (const FaultOutcome* outcome : outcomes) sizes.insert(outcome->fault.severity);
  std::map<std::pair<double, double>, OutcomesByTrial> bins;
  for (const auto& [trial, outcomes] : trials) {
    for (const FaultOutcome* outcome : outcomes) {
      const double size = outcome->fault.severity;
      const bool is_binned = sizes.size() > max_listed_severity_count && size > 0;
      bins[is_binned ? severity_bin(size) : std::pair{size, size}][trial].push_back(outcome);
    }
  }
  for (const auto& [bin, members] : bins)
    summary.severities.push_back({bin.first, bin.second, summarise_detection(members)});
  return summary;
}

}  // namespace

CampaignSummary summarise(std::span<const CampaignPoint> points, WhoseScore whose) {
  CampaignSummary summary;
  PooledRatio precision;
  OutcomesByTrial faults;
  std::map<std::string, OutcomesByTrial> kinds;
  for (const CampaignPoint& point : points) {
    for (const Trial& trial : point.trials) {
      const Score& score =
          whose == WhoseScore::builtin && trial.builtin_score ? *trial.builtin_score : trial.score;
      precision.add_trial(score.right_blame_count, score.blame_count());
      summary.false_blame_count += score.false_blames.size();
      for (const FaultOutcome& outcome : score.outcomes) {
        kinds[outcome.fault.kind][summary.trial_count].push_back(&outcome);
        if (!outcome.fault.is_event) faults[summary.trial_count].push_back(&outcome);
      }
      ++summary.trial_count;
    }
  }
  summary.precision = precision.share();
  summary.detection = summarise_detection(faults);
  for (const auto& [kind, trials] : kinds) summary.kinds.push_back(summarise_kind(trials));
  return summary;
}

}  // namespace fabricscope
