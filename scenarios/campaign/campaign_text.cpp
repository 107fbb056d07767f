#include "scenarios/campaign/campaign_text.h"

#include <fmt/core.h>

#include "model/basics/text.h"
#include "model/io/text_table.h"
#include "scenarios/campaign/mistakes.h"
#include "scenarios/campaign/summary.h"

namespace fabricscope {
namespace {

constexpr std::size_t shown_miss_count = 3;

std::string estimate_text(const std::optional<Estimate>& estimate, int digit_count = 3) {
  if (!estimate) return "-";
  return fmt::format("{0:.{3}f} [{1:.{3}f}, {2:.{3}f}]", estimate->value, estimate->low,
                     estimate->high, digit_count);
}

std::string totals_text(const CampaignSummary& summary) {
  return fmt::format("precision {}, recall {}, F1 {:.3f}\n", estimate_text(summary.precision),
                     estimate_text(summary.detection.recall), summary.f1());
}

std::vector<std::string> detection_row(const std::string& kind, const std::string& severity,
                                       const DetectionSummary& detection) {
  return {kind,
          severity,
          std::to_string(detection.fault_count),
          estimate_text(detection.recall, 2),
          estimate_text(detection.right_cause, 2),
          estimate_text(detection.rounds_to_detect, 1)};
}

std::string kinds_table(const CampaignSummary& summary) {
  std::vector<std::vector<std::string>> rows{
      {"kind", "severity", "count", "found", "with the right cause", "rounds to detect"}};
  for (const KindSummary& kind : summary.kinds) {
    std::string name = kind.is_event ? kind.kind + " (event)" : kind.kind;
    if (kind.severities.size() != 1)
      rows.push_back(detection_row(std::exchange(name, ""), "all", kind.detection));
    for (const auto& [low, high, detection] : kind.severities) {
      const std::string range =
          low == high ? fmt::format("{:g}", low) : fmt::format("{:g} to {:g}", low, high);
      rows.push_back(
          detection_row(name, fmt::format("{} {}", kind.severity_key, range), detection));
    }
  }
  return summary.kinds.empty() ? "" : "\n" + format_table(rows);
}

std::string point_text(const Campaign& campaign, const CampaignPoint& point) {
  const CampaignSummary summary = summarise({&point, 1});
  std::string text = count_of(summary.trial_count, "simulated trial");
  for (const auto& [key, value] : point.swept) text += fmt::format(", {}={}", key, value);
  if (campaign.solver.empty()) return text + ": " + totals_text(summary) + kinds_table(summary);
  return fmt::format("{}, without follow-up probes\n  your solver: {}  built-in:    {}{}", text,
                     totals_text(summary), totals_text(summarise({&point, 1}, WhoseScore::builtin)),
                     kinds_table(summary));
}

std::string misses_text(const Campaign& campaign) {
  std::string text;
  std::size_t count = 0;
  for (const CampaignPoint& point : campaign.points) {
    for (const Trial& trial : point.trials) {
      const Mistakes mistakes = mistakes_of(trial);
      if (mistakes.empty() || ++count > shown_miss_count) continue;
      text += fmt::format("  {}\n", replay_command(campaign, point, trial));
      for (const std::string& fault : mistakes.missed)
        text += fmt::format("    missed {}\n", fault);
      for (const std::string& fault : mistakes.miscalled)
        text += fmt::format("    wrong cause for {}\n", fault);
      if (!mistakes.false_blames.empty())
        text += fmt::format("    blamed falsely: {}\n", join(mistakes.false_blames, ", "));
    }
  }
  if (count == 0) return "No trial had a mistake.\n";
  return fmt::format("{} had a mistake. To replay{}:\n{}", count_of(count, "trial"),
                     count > shown_miss_count ? fmt::format(" the first {}", shown_miss_count) : "",
                     text);
}

}  // namespace

std::string describe(const Campaign& campaign) {
  std::string text;
  for (const CampaignPoint& point : campaign.points) text += point_text(campaign, point) + "\n";
  return text + "Brackets hold 95% confidence intervals. " + misses_text(campaign);
}

}  // namespace fabricscope
