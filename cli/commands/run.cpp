#include "analysis/diagnosis/wording.h"
#include "cli/shared/live_options.h"
#include "cli/shared/report_output.h"
#include "cli/shared/scenario_option.h"
#include "model/basics/log.h"
#include "model/io/diagnosis_file.h"
#include "model/io/truth_file.h"
#include "scenarios/run/run_file.h"
#include "scenarios/score/score_file.h"

namespace fabricscope {
namespace {

struct RunArguments {
  ScenarioSource scenario;
  std::optional<std::string> output;
  std::optional<std::string> plan_file;
  std::optional<std::string> link;
  LiveOptions live;
  bool fail_on_finding = false;
  bool json = false;
};

Scenario load_run_scenario(const RunArguments& arguments, ScenarioTarget target) {
  const ScenarioSource& source = arguments.scenario;
  Scenario scenario =
      read_scenario(with_settings(JsonValue::read(source.file), source.settings()), target);
  if (source.seed) scenario.set_seed(*source.seed);
  if (arguments.plan_file) scenario.plan_file = arguments.plan_file;
  return scenario;
}

std::vector<std::string> run_file_names() {
  std::vector<std::string> names = recording_file_names();
  names.insert(names.end(), {"diagnosis.json", "run.json", "truth.json"});
  return names;
}

/// The truth of an earlier simulation, but not one that a user wrote down for a cluster.
std::vector<std::string> stale_run_files(const std::string& directory) {
  if (!is_written_as(join_path(directory, "truth.json"), "fabricscope.truth")) return {};
  try {
    if (JsonValue::read(join_path(directory, "run.json")).text_or("backend") == "sim")
      return {"truth.json"};
  } catch (const InputError& error) {
    log_debug(error.what());
  }
  return {};
}

/// Writes the files with diagnosis.json and the report, and prints the result. `simulation` is
/// null for a real cluster.
ExitCode conclude_run(const RunArguments& arguments, RunResultFiles results,
                      const Diagnosis& diagnosis, std::optional<LinkId> focus,
                      const SimulatedRun* simulation) {
  if (arguments.output) {
    results.add_json("diagnosis.json", diagnosis_json(diagnosis));
    publish_results(*arguments.output, ReportKind::run, std::move(results.files),
                    stale_run_files(*arguments.output));
  }
  if (arguments.live.forever) {
    log_info(describe(diagnosis));
  } else if (arguments.json) {
    print(json_object([&](JsonWriter& json) {
      write_diagnosis_members(json, diagnosis);
      if (simulation != nullptr) write_simulation_members(json, *simulation);
      json.field_if_set("run_id", results.run_id);
    }));
  } else {
    print(focus ? describe_link(diagnosis, *focus) : describe(diagnosis));
    if (simulation != nullptr && !focus) print("\n" + describe(simulation->score));
    if (simulation != nullptr && !simulation->jobs.empty())
      print("\n" + describe(simulation->jobs));
  }
  return arguments.fail_on_finding && !diagnosis.findings.empty() ? ExitCode::check_failed
                                                                  : ExitCode::done;
}

ExitCode run_on_simulator(const RunArguments& arguments) {
  Scenario scenario = load_run_scenario(arguments, ScenarioTarget::simulator);
  if (arguments.link)
    scenario.monitor.focus = scenario.fabric.topology->link_named(*arguments.link);
  const Plan plan = standing_plan(scenario, scenario.fabric);
  check_run_size(scenario, plan, arguments.output.has_value());

  RunFiles files(scenario.fabric, scenario);
  const SimulatedRun run = simulate(scenario, plan, arguments.output ? &files : nullptr);
  for (const std::string& warning : run.warnings) log_warning(warning);
  RunResultFiles results;
  if (arguments.output) {
    results = files.take();
    results.add_json("truth.json", truth_json(run.truth));
    results.add_json("run.json", run_json(scenario, "sim", &run));
  }
  return conclude_run(arguments, std::move(results), run.diagnosis, scenario.monitor.focus, &run);
}

ExitCode run_on_cluster(const RunArguments& arguments) {
  LiveOptions options = arguments.live;
  options.output = arguments.output;
  options.link = arguments.link;
  if (options.forever) options.on_finding = print;
  LiveResult run = run_live(load_run_scenario(arguments, ScenarioTarget::cluster), options);
  const ExitCode code =
      conclude_run(arguments, std::move(run.files), run.diagnosis, run.focus, nullptr);
  return arguments.fail_on_finding && run.is_blind ? ExitCode::check_failed : code;
}

}  // namespace

void add_run_command(Command& root) {
  Command command =
      root.subcommand("run", "Probe a simulated or a real fabric, and name what is faulty");
  auto& arguments = command.state<RunArguments>();
  add_scenario_option(command, arguments.scenario);
  command
      .text("-o,--output", arguments.output,
            "A folder for the plan, the measurements and the diagnosis")
      .shown_as("DIR");
  command.text("--plan", arguments.plan_file, "Run a saved plan, not the minimal one")
      .shown_as("FILE");
  command.text("--link", arguments.link, "Concentrate on one link, to verify a repair")
      .shown_as("NAME");
  add_live_options(command, arguments.live);
  command.flag("--fail-on-finding", arguments.fail_on_finding,
               "Exit with 1 if anything is found, or a cluster's NIC or link was not probed");
  command.json_flag(arguments.json);
  command.action([&arguments] {
    if (arguments.output)
      check_results(*arguments.output, run_file_names(), {arguments.scenario.file});
    return is_live(arguments.live) ? run_on_cluster(arguments) : run_on_simulator(arguments);
  });
}

}  // namespace fabricscope
