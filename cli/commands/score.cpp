#include "cli/framework/command.h"
#include "model/io/diagnosis_file.h"
#include "model/io/result_folder.h"
#include "model/io/run_id.h"
#include "scenarios/score/causes.h"
#include "scenarios/score/score_file.h"

namespace fabricscope {
namespace {

struct ScoreArguments {
  std::string truth_file;
  std::string diagnosis_file;
  bool json = false;
};

ExitCode run_score(const ScoreArguments& arguments) {
  refuse_unfinished_results(arguments.truth_file);
  refuse_unfinished_results(arguments.diagnosis_file);
  const JsonValue truth_file = JsonValue::read(arguments.truth_file);
  const Truth truth = read_truth_with_causes(truth_file);
  const JsonValue diagnosis_file = JsonValue::read(arguments.diagnosis_file);
  const Diagnosis diagnosis = read_diagnosis(diagnosis_file);
  SameRun same_run;
  same_run.check(truth_file);
  same_run.check(diagnosis_file);
  const Score score = score_findings(truth, diagnosis.findings);
  print(arguments.json ? json_object([&](JsonWriter& json) { write_score_members(json, score); })
                       : describe(score));
  return ExitCode::done;
}

}  // namespace

void add_score_command(Command& root) {
  Command command =
      root.subcommand("score", "Compare a diagnosis with the faults that were injected");
  auto& arguments = command.state<ScoreArguments>();
  command.text("--truth", arguments.truth_file, "The truth.json of a simulated run")
      .shown_as("FILE")
      .required();
  command.text("--diagnosis", arguments.diagnosis_file, "Findings, from any solver")
      .shown_as("FILE")
      .required();
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_score(arguments); });
}

}  // namespace fabricscope
