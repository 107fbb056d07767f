#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "analysis/diagnosis/solver/least_squares.h"
#include "model/graph/ids.h"

/// The loss solvers that ours is compared with. Each gives every unknown a score, and blames those
/// above a threshold.
namespace fabricscope::baselines {

struct LossyPath {
  /// Links, or link directions.
  std::vector<std::uint32_t> unknowns;
  double sent = 0;
  double lost = 0;
};

struct Problem {
  std::uint32_t unknown_count = 0;
  std::vector<LossyPath> paths;
};

/// A path that loses this many packets is bad. The score is the share of an unknown's paths that
/// are.
inline std::vector<double> static_threshold(const Problem& problem, double least_lost) {
  std::vector<double> bad(problem.unknown_count);
  std::vector<double> all(problem.unknown_count);
  for (const LossyPath& path : problem.paths) {
    for (const std::uint32_t unknown : path.unknowns) {
      ++all[unknown];
      bad[unknown] += path.lost >= least_lost ? 1 : 0;
    }
  }
  // A lone bad path proves little, so one good path is added to each.
  for (std::size_t at = 0; at < bad.size(); ++at) bad[at] /= all[at] + 1;
  return bad;
}

/// Least squares on the logarithm of the pass rates. The score is in deviations above the mean.
inline std::vector<double> least_squares(const Problem& problem) {
  std::vector<std::vector<diagnosing::LinkTerm>> rows;
  std::vector<double> sums;
  for (const LossyPath& path : problem.paths) {
    rows.emplace_back();
    for (const std::uint32_t unknown : path.unknowns) rows.back().push_back({unknown});
    sums.push_back(-std::log(std::max(path.sent - path.lost, 0.5) / path.sent));
  }
  std::vector<double> values = diagnosing::LeastSquares(problem.unknown_count, rows).solve(sums);
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  for (double& value : values) value -= mean;
  const double deviation =
      std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / count);
  for (double& value : values) value /= deviation;
  return values;
}

/// In the style of 007: each lossy path shares a vote among its links, and the link with most votes
/// takes its paths' votes away from the others. The score is its share of all votes at that point.
inline std::vector<double> voting(const Problem& problem, bool votes_per_packet) {
  std::vector<LossyPath> voters;
  std::ranges::copy_if(problem.paths, std::back_inserter(voters),
                       [](const LossyPath& path) { return path.lost > 0; });
  std::vector<double> scores(problem.unknown_count);
  double total = 0;
  for (const LossyPath& path : voters) total += votes_per_packet ? path.lost : 1;
  constexpr int blame_limit = 64;
  for (int blame = 0; blame < blame_limit && !voters.empty(); ++blame) {
    std::vector<double> votes(problem.unknown_count);
    for (const LossyPath& path : voters)
      for (const std::uint32_t unknown : path.unknowns)
        votes[unknown] +=
            (votes_per_packet ? path.lost : 1) / static_cast<double>(path.unknowns.size());
    const auto top = static_cast<std::uint32_t>(std::ranges::max_element(votes) - votes.begin());
    scores[top] = votes[top] / total;
    std::erase_if(
        voters, [&](const LossyPath& path) { return std::ranges::count(path.unknowns, top) > 0; });
  }
  return scores;
}

/// For each unknown that voting picks, the loss rate of its paths that cross none with more votes.
inline std::vector<double> rates_of_voted(const Problem& problem) {
  const std::vector<double> votes = voting(problem, true);
  std::vector<double> sent(problem.unknown_count);
  std::vector<double> rates(problem.unknown_count);
  for (const LossyPath& path : problem.paths) {
    const std::uint32_t top =
        std::ranges::max(path.unknowns, {}, [&](std::uint32_t unknown) { return votes[unknown]; });
    if (votes[top] == 0) continue;
    sent[top] += path.sent;
    rates[top] += path.lost;
  }
  // A few packets prove little, so some clean ones are added to each.
  for (std::size_t at = 0; at < rates.size(); ++at) rates[at] /= sent[at] + 500;
  return rates;
}

}  // namespace fabricscope::baselines
