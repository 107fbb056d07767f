#include "analysis/diagnosis/link_rounds.h"
#include "analysis/diagnosis/replay.h"
#include "analysis/diagnosis/wording.h"
#include "cli/framework/command.h"
#include "model/io/diagnosis_file.h"
#include "model/io/recording.h"
#include "topologies/routing/plan_routes.h"

namespace fabricscope {
namespace {

struct DiagnoseOptions {
  std::string plan;
  std::string measurements;
  std::optional<std::string> counters;
  std::optional<std::string> output;
  std::optional<std::string> links_output;
  bool fail_on_finding = false;
  bool json = false;
};

ExitCode run_diagnose(const DiagnoseOptions& options) {
  const Recording recording = read_recording(options.plan, options.measurements, options.counters);
  const Diagnosis diagnosis = diagnose(recording.plan, recording.measurements, recording.counters,
                                       routes_of(recording.plan));
  const auto json = [&] { return json_with_run_id(diagnosis_json(diagnosis), recording.run_id); };
  if (options.output) write_file(*options.output, json());
  if (options.links_output)
    write_file(*options.links_output,
               link_rounds_csv(recording.plan, recording.measurements, routes_of(recording.plan)));
  print(options.json ? json() : describe(diagnosis));
  return options.fail_on_finding && !diagnosis.findings.empty() ? ExitCode::check_failed
                                                                : ExitCode::done;
}

}  // namespace

void add_diagnose_command(Command& root) {
  Command command = root.subcommand("diagnose", "Name the faults in recorded measurements");
  auto& options = command.state<DiagnoseOptions>();
  command.text("--plan", options.plan, "The probes that were measured, with their topology")
      .shown_as("FILE")
      .required();
  command.text("--measurements", options.measurements, "Their results, round by round, as CSV")
      .shown_as("FILE")
      .required();
  command
      .text("--counters", options.counters,
            "The counters and rates of NICs' and switches' ports, which open findings and name "
            "causes")
      .shown_as("FILE");
  command.text("-o,--output", options.output, "Also write the diagnosis to this JSON file")
      .shown_as("FILE");
  command
      .text("--links-out", options.links_output,
            "Write each link's delay and pass rate in each round, as CSV")
      .shown_as("FILE");
  command.flag("--fail-on-finding", options.fail_on_finding, "Exit with 1 if anything is found");
  command.json_flag(options.json);
  command.action([&options] { return run_diagnose(options); });
}

}  // namespace fabricscope
