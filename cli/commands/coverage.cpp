#include "analysis/coverage/coverage.h"

#include <fmt/core.h>

#include "analysis/coverage/comparison.h"
#include "analysis/planning/planner.h"
#include "cli/shared/coverage_text.h"
#include "cli/shared/fabric_option.h"
#include "cli/shared/report_output.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/coverage_file.h"
#include "model/io/run_id.h"
#include "scenarios/coverage/given_probes.h"

namespace fabricscope {
namespace {

struct CoverageArguments {
  FabricSource source;
  std::string plan;
  std::optional<double> min_identifiable;
  std::optional<double> min_localizable;
  std::optional<std::string> repaired_plan;
  std::optional<std::string> directory;
  ProbeSchedule schedule;
  std::uint64_t seed = 1;
  bool compare = false;
  bool json = false;
};

struct PlanRepair {
  Plan plan;
  Coverage coverage;
  std::size_t added_count = 0;
};

struct CoverageOutcome {
  GivenProbes given;
  Coverage coverage;
  std::vector<PlanComparison> comparison;
  std::optional<PlanRepair> repair;
  /// Why the check fails, if it does.
  std::vector<std::string> failures;
};

PlanRepair repair_plan(const Fabric& fabric, const CoverageOutcome& outcome, std::uint64_t seed) {
  const Plan pinned = outcome.given.pinned();
  Plan plan =
      complete_plan(fabric, pinned.probes, outcome.given.checked.next_id, {.seed = seed}).plan;
  Coverage coverage =
      measure_coverage(fabric, plan.probes, {outcome.coverage.schedule, outcome.coverage.max_rank});
  const std::size_t added_count = plan.probes.size() - pinned.probes.size();
  return {std::move(plan), std::move(coverage), added_count};
}

std::vector<std::string> coverage_failures(const CoverageOutcome& outcome,
                                           const CoverageArguments& arguments) {
  const Coverage& coverage = outcome.coverage;
  std::vector<std::string> failures;
  const auto demand = [&](std::string_view what, std::uint32_t count, std::optional<double> least) {
    const double share =
        coverage.link_count == 0 ? 0 : count / static_cast<double>(coverage.link_count);
    if (!least || share >= *least) return;
    failures.push_back(fmt::format("{} of {} links are {}, which is below --min-{} {}", count,
                                   coverage.link_count, what, what, *least));
  };
  demand("identifiable", coverage.identifiable_count, arguments.min_identifiable);
  demand("localizable", coverage.localizable_count, arguments.min_localizable);
  const std::size_t invalid_count = outcome.given.checked.invalid.size();
  if (invalid_count > 0 && !outcome.given.is_ping_list && !outcome.repair) {
    failures.push_back(fmt::format("the plan has {} that the fabric cannot carry; use --repair",
                                   count_of(invalid_count, "probe")));
  }
  return failures;
}

CoverageOutcome assess_coverage(const Fabric& fabric, const CoverageArguments& arguments) {
  CoverageOutcome outcome{.given = read_given_probes(arguments.plan, fabric, arguments.seed)};
  outcome.coverage =
      measure_coverage(fabric, outcome.given.checked.plan.probes, {.schedule = arguments.schedule});
  if (arguments.compare || arguments.directory) {
    outcome.comparison = compare_plans(fabric, arguments.schedule, arguments.seed);
    outcome.comparison.insert(outcome.comparison.begin(),
                              comparison_row("given", outcome.coverage));
  }
  if (arguments.repaired_plan) outcome.repair = repair_plan(fabric, outcome, arguments.seed);
  outcome.failures = coverage_failures(outcome, arguments);
  return outcome;
}

void write_coverage_outcome(JsonWriter& json, const Topology& topology,
                            const CoverageOutcome& outcome) {
  json.field("failures", outcome.failures);
  json.field("simulated_path_count", outcome.given.simulated_path_count);
  json.key("invalid_probes").objects(outcome.given.checked.invalid, [&](const InvalidProbe& probe) {
    json.field("id", probe.id);
    json.field("reason", probe.reason);
  });
  if (!outcome.comparison.empty()) write_comparison(json.key("comparison"), outcome.comparison);
  if (const auto& repair = outcome.repair) {
    json.key("repair").object([&] {
      json.field("added_count", repair->added_count);
      json.field("probe_count", repair->coverage.probe_count);
      json.field("rank", repair->coverage.rank);
      json.field("identifiable_count", repair->coverage.identifiable_count);
      json.field("localizable_count", repair->coverage.localizable_count);
    });
  }
  write_coverage(json.key("coverage"), topology, outcome.coverage);
}

void write_coverage_files(const std::string& directory, const Topology& topology,
                          const CoverageOutcome& outcome, const CoverageArguments& arguments) {
  std::string plan = plan_json(outcome.given.with_samples());
  std::string coverage = json_object([&](JsonWriter& json) {
    json.format("fabricscope.coverage");
    json.field("fabric", arguments.source.fabric);
    json.field_if_set("hccl_topo", arguments.source.hccl_topo.value_or(""));
    json.field("plan", arguments.plan);
    write_coverage_outcome(json, topology, outcome);
  });
  RunResultFiles results{make_run_id({plan, coverage})};
  results.add_json("coverage.json", std::move(coverage));
  results.add_json("checked_plan.json", std::move(plan));
  publish_results(directory, ReportKind::coverage, std::move(results.files));
}

std::string coverage_outcome_text(const Topology& topology, const CoverageOutcome& outcome,
                                  const CoverageArguments& arguments) {
  std::string text = coverage_text(topology, outcome.coverage);
  text += short_list("Not counted: the fabric cannot carry these", outcome.given.checked.invalid,
                     [&](const InvalidProbe& probe) {
                       if (outcome.given.is_ping_list) return probe.reason;
                       return fmt::format("probe {}: {}", probe.id, probe.reason);
                     });
  if (const std::uint64_t count = outcome.given.simulated_path_count; count > 0) {
    text += fmt::format(
        "\nSimulated: the paths of {} come from a simulated hash of sport (--seed {}).\n"
        "Real switches hash differently, so read these figures as typical, not as proved.\n",
        count_of(count, "ping"), arguments.seed);
  }
  if (!outcome.comparison.empty()) text += "\n" + comparison_text(outcome.comparison);
  if (const auto& repair = outcome.repair) {
    text += fmt::format(
        "\nRepair: adding {} brings the rank to {} and makes {} identifiable.\nWrote {}\n",
        count_of(repair->added_count, "probe"), repair->coverage.rank,
        count_of(repair->coverage.identifiable_count, "link"),
        arguments.repaired_plan.value_or(""));
  }
  return text;
}

ExitCode run_coverage_command(const CoverageArguments& arguments) {
  if (arguments.directory)
    check_results(*arguments.directory, {"coverage.json", "checked_plan.json"},
                  {arguments.source.fabric});
  const Fabric fabric = load_fabric(arguments.source);
  const Topology& topology = *fabric.topology;
  const CoverageOutcome outcome = assess_coverage(fabric, arguments);
  if (arguments.directory) write_coverage_files(*arguments.directory, topology, outcome, arguments);
  if (outcome.repair && arguments.repaired_plan)
    write_file(*arguments.repaired_plan,
               plan_json(outcome.repair->plan, &outcome.repair->coverage));
  if (arguments.json)
    print(json_object([&](JsonWriter& json) { write_coverage_outcome(json, topology, outcome); }));
  else
    print(coverage_outcome_text(topology, outcome, arguments));
  for (const std::string& failure : outcome.failures) log_error(failure);
  return outcome.failures.empty() ? ExitCode::done : ExitCode::check_failed;
}

}  // namespace

void add_coverage_command(Command& root) {
  Command command =
      root.subcommand("coverage", "Prove what a plan or a ping list sees of a fabric");
  auto& arguments = command.state<CoverageArguments>();
  add_fabric_option(command, arguments.source).required();
  command
      .text("--plan", arguments.plan,
            "A plan, or a ping list: CSV with src,dst and optionally sport")
      .shown_as("FILE")
      .required();
  command
      .number("--min-identifiable", arguments.min_identifiable, 0, 1,
              "Exit 1 if a smaller share of the links is identifiable")
      .shown_as("FRACTION");
  command
      .number("--min-localizable", arguments.min_localizable, 0, 1,
              "Exit 1 if a smaller share of the links is localizable")
      .shown_as("FRACTION");
  command
      .text("--repair", arguments.repaired_plan,
            "Write a plan of the probes that fit and the fewest more that complete them")
      .shown_as("FILE");
  command.flag("--compare", arguments.compare,
               "Compare with the minimal, full-mesh, Pingmesh-style and ring plans");
  command
      .text("-o,--output", arguments.directory,
            "A folder for the results and their report, with the comparison")
      .shown_as("DIR");
  command.integer("--packets-per-probe", arguments.schedule.packets_per_probe, 1, 1'000'000,
                  "Requests that a probe sends in a round");
  command.number("--round-interval-ms", arguments.schedule.round_interval_ms, 1e-3, 1e9,
                 "The time from one round to the next");
  command.integer("--probe-bytes", arguments.schedule.probe_bytes, 1, 1 << 20,
                  "The payload of a packet (default: the fabric's MTU)");
  command.seed(arguments.seed);
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_coverage_command(arguments); });
}

}  // namespace fabricscope
