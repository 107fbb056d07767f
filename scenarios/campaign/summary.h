#pragma once

#include "scenarios/campaign/campaign.h"
#include "scenarios/campaign/statistics.h"

namespace fabricscope {

/// What became of a class of faults over many trials.
struct DetectionSummary {
  std::uint64_t fault_count = 0;
  Estimate recall;
  /// The share of all these faults that was found and given the right cause.
  Estimate right_cause;
  /// The mean over those that were found.
  std::optional<Estimate> rounds_to_detect;
  /// For each number of rounds in which some were found, the share found by then.
  std::vector<std::pair<std::uint32_t, double>> curve;
};

struct SeveritySummary {
  /// Equal where the faults come in a few sizes. Otherwise a bin that holds `low` and not `high`.
  double low = 0;
  double high = 0;
  DetectionSummary detection;
};

struct KindSummary {
  std::string kind;
  std::string severity_key;
  bool is_event = false;
  DetectionSummary detection;
  /// Ascending. Empty for a kind without degrees.
  std::vector<SeveritySummary> severities;
};

struct CampaignSummary {
  std::uint64_t trial_count = 0;
  Estimate precision;
  std::uint64_t false_blame_count = 0;
  /// Of all faults, without events.
  DetectionSummary detection;
  /// By name.
  std::vector<KindSummary> kinds;

  double f1() const { return f1_score(precision.value, detection.recall.value); }
};

/// Which of the two scores of a trial to read.
enum class WhoseScore { scored, builtin };

/// Pools the trials of these points.
CampaignSummary summarise(std::span<const CampaignPoint> points,
                          WhoseScore whose = WhoseScore::scored);

}  // namespace fabricscope
