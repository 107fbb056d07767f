#include "cli/shared/report_output.h"
#include "cli/shared/scenario_option.h"
#include "model/basics/log.h"
#include "scenarios/campaign/campaign_file.h"
#include "scenarios/campaign/campaign_text.h"

namespace fabricscope {
namespace {

struct CampaignArguments {
  ScenarioSource scenario;
  std::optional<std::uint32_t> trial_count;
  std::optional<std::string> output;
  std::vector<std::string> sweeps;
  std::optional<std::string> solver;
  std::uint32_t solver_timeout_s = 600;
  std::optional<unsigned> job_count;
  std::optional<Shard> shard;
  bool json = false;
};

CampaignOptions campaign_options(const CampaignArguments& arguments) {
  CampaignOptions options{.scenario_file = arguments.scenario.file,
                          .settings = arguments.scenario.settings(),
                          .trial_count = arguments.trial_count.value_or(1),
                          .first_seed = arguments.scenario.seed,
                          .directory = arguments.output,
                          .shard = arguments.shard ? *arguments.shard : shard_from_environment()};
  for (const std::string& sweep : arguments.sweeps) options.sweeps.push_back(parse_sweep(sweep));
  if (arguments.solver)
    options.solver.emplace(*arguments.solver, std::chrono::seconds(arguments.solver_timeout_s));
  options.job_count = arguments.job_count.value_or(default_job_count(options.shard));
  return options;
}

ExitCode run_campaign_command(const CampaignArguments& arguments) {
  if (arguments.output)
    check_results(*arguments.output, {"campaign.json", "trials.csv"}, {arguments.scenario.file});
  const std::optional<Campaign> campaign = run_campaign(campaign_options(arguments));
  if (!campaign) return ExitCode::done;
  const std::string json = campaign_json(*campaign);
  if (arguments.output)
    publish_results(*arguments.output, ReportKind::campaign,
                    {{"campaign.json", json}, {"trials.csv", trials_csv(*campaign)}});
  for (const std::string& warning : campaign->warnings()) log_warning(warning);
  print(arguments.json ? json : describe(*campaign));
  return ExitCode::done;
}

}  // namespace

void add_campaign_command(Command& root) {
  Command command = root.subcommand(
      "campaign", "Measure precision, recall and time to detect over many seeded trials");
  auto& arguments = command.state<CampaignArguments>();
  add_scenario_option(command, arguments.scenario);
  command
      .integer("--trials", arguments.trial_count, 1, max_trial_count,
               "Trials for each point of a sweep, with seeds counting up from --seed")
      .required();
  command
      .text("-o,--output", arguments.output,
            "A folder for the results, from which a campaign resumes")
      .shown_as("DIR");
  command
      .texts("--sweep", arguments.sweeps,
             "Repeat the trials for each value of a scenario key (repeatable)")
      .shown_as("KEY=A,B");
  const Option solver =
      command
          .text("--solver", arguments.solver,
                "Score this program, which takes the options of diagnose and prints a diagnosis")
          .shown_as("PROGRAM");
  command
      .integer("--solver-timeout-s", arguments.solver_timeout_s, 1, 86'400,
               "Its time for one trial")
      .needs(solver);
  command.integer("-j,--jobs", arguments.job_count, 1, 4096,
                  "Trials to run at once (default: all cores)");
  command
      .parsed(
          "--shard", [&arguments](const std::string& text) { arguments.shard = parse_shard(text); },
          "Run part I of N, from 0 (default: what mpirun or Slurm says)")
      .shown_as("I/N");
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_campaign_command(arguments); });
}

}  // namespace fabricscope
