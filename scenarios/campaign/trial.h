#pragma once

#include "scenarios/campaign/external_solver.h"
#include "scenarios/run/scenario.h"
#include "scenarios/score/score.h"

namespace fabricscope {

struct Trial {
  std::uint64_t seed = 0;
  std::uint64_t packet_count = 0;
  /// Of the user's solver where there is one, and otherwise of ours.
  Score score;
  /// Of ours, on the same measurements as the user's.
  std::optional<Score> builtin_score;
  /// As in SimulatedRun.
  std::vector<std::string> warnings;
};

/// Simulates the scenario with another seed, exactly as `run --seed` does.
Trial run_trial(Scenario scenario, const Plan& plan, std::uint64_t seed,
                const std::optional<ExternalSolver>& solver);

std::string trial_json(const Trial& trial);
Trial read_trial(const JsonValue& json);

}  // namespace fabricscope
