#include "scenarios/campaign/trial.h"

#include "scenarios/run/simulated_run.h"
#include "scenarios/score/score_file.h"

namespace fabricscope {
namespace {

constexpr std::string_view trial_format = "fabricscope.trial";

}  // namespace

Trial run_trial(Scenario scenario, const Plan& plan, std::uint64_t seed,
                const std::optional<ExternalSolver>& solver) {
  scenario.set_seed(seed);
  RunFiles files(scenario.fabric, scenario);
  const SimulatedRun run = simulate(scenario, plan, solver ? &files : nullptr);
  Trial trial{.seed = seed,
              .packet_count = run.diagnosis.packet_count,
              .score = run.score,
              .warnings = run.warnings};
  if (solver) {
    trial.builtin_score = run.score;
    trial.score = score_findings(run.truth, solver->solve(files, seed).findings);
  }
  return trial;
}

std::string trial_json(const Trial& trial) {
  return json_object([&](JsonWriter& json) {
    json.format(trial_format);
    json.field("seed", trial.seed);
    json.field("packet_count", trial.packet_count);
    json.key("score").object([&] { write_score_members(json, trial.score); });
    if (trial.builtin_score)
      json.key("builtin_score").object([&] { write_score_members(json, *trial.builtin_score); });
    json.field("warnings", trial.warnings);
  });
}

Trial read_trial(const JsonValue& json) {
  json.check_format(trial_format);
  Trial trial{
      .seed = static_cast<std::uint64_t>(json.at("seed").integer(0, INT64_MAX)),
      .packet_count = static_cast<std::uint64_t>(json.at("packet_count").integer(0, INT64_MAX)),
      .score = read_score(json.at("score"))};
  if (const auto score = json.find("builtin_score")) trial.builtin_score = read_score(*score);
  if (const auto warnings = json.find("warnings"))
    for (const JsonValue& warning : warnings->items()) trial.warnings.push_back(warning.string());
  return trial;
}

}  // namespace fabricscope
