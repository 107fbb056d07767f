#include "scenarios/campaign/mistakes.h"

#include <fmt/core.h>

#include "model/basics/shell.h"
#include "scenarios/score/score_file.h"

namespace fabricscope {

Mistakes mistakes_of(const Trial& trial) {
  Mistakes mistakes{.false_blames = trial.score.false_blames};
  for (const FaultOutcome& outcome : trial.score.outcomes) {
    if (outcome.fault.is_event || outcome.right_cause) continue;
    (outcome.found ? mistakes.miscalled : mistakes.missed).push_back(describe(outcome.fault));
  }
  return mistakes;
}

std::string replay_command(const Campaign& campaign, const CampaignPoint& point,
                           const Trial& trial) {
  std::string command =
      fmt::format("fabricscope run {} --seed {}", shell_word(campaign.scenario_file), trial.seed);
  for (const auto& [key, value] : point.settings)
    command += " --set " + shell_word(fmt::format("{}={}", key, value));
  return command;
}

}  // namespace fabricscope
