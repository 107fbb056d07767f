#include <fmt/core.h>

#include <algorithm>

#include "analysis/coverage/comparison.h"
#include "analysis/coverage/coverage.h"
#include "analysis/planning/planner.h"
#include "cli/shared/coverage_text.h"
#include "cli/shared/fabric_option.h"
#include "model/basics/text.h"
#include "model/io/coverage_file.h"
#include "model/io/plan_file.h"

namespace fabricscope {
namespace {

struct PlanArguments {
  FabricSource source;
  std::optional<std::string> output;
  std::optional<std::string> earlier_plan;
  std::vector<std::string> excluded;
  PlanOptions options;
  bool json = false;
};

struct PlanOutcome {
  PlanResult result;
  Coverage coverage;
  /// Present where a limit was set.
  std::optional<Coverage> without_limits;
  /// Of the earlier plan's probes.
  std::size_t kept_count = 0;
  std::size_t dropped_count = 0;
};

/// Each name is an endpoint's, or a server's for all of its endpoints.
std::vector<NodeId> excluded_endpoints(const Topology& topology,
                                       const std::vector<std::string>& lists) {
  std::multimap<std::string_view, NodeId> by_server;
  if (!lists.empty())
    for (const NodeId node : topology.endpoints())
      by_server.emplace(topology.node(node).server, node);
  by_server.erase("");
  std::vector<NodeId> endpoints;
  for (const std::string& list : lists) {
    for (const std::string_view piece : split(list, ',')) {
      const std::string_view name = trim(piece);
      const auto [first, last] = by_server.equal_range(name);
      for (auto entry = first; entry != last; ++entry) endpoints.push_back(entry->second);
      try {
        if (first == last) endpoints.push_back(topology.endpoint_named(name));
      } catch (const InputError& error) {
        throw InputError(std::string("--exclude: ") + error.what());
      }
    }
  }
  return endpoints;
}

PlanOutcome plan_fabric(const Fabric& fabric, const PlanArguments& arguments) {
  PlanOptions options = arguments.options;
  options.outage.absent_endpoints = excluded_endpoints(*fabric.topology, arguments.excluded);
  CheckedPlan earlier;
  if (arguments.earlier_plan) earlier = check_plan(read_text_file(*arguments.earlier_plan), fabric);

  PlanOutcome outcome{.result =
                          complete_plan(fabric, earlier.plan.probes, earlier.next_id, options)};
  const std::vector<PlannedProbe>& probes = outcome.result.plan.probes;
  outcome.kept_count = std::count_if(probes.begin(), probes.end(), [&](const PlannedProbe& probe) {
    return probe.id < earlier.next_id;
  });
  outcome.dropped_count = earlier.plan.probes.size() + earlier.invalid.size() - outcome.kept_count;

  CoverageOptions known;
  if (!arguments.excluded.empty() || options.max_sends_per_endpoint) {
    const PlanResult free =
        make_plan(fabric, {.redundancy = options.redundancy, .seed = options.seed});
    known.max_rank = free.reachable_rank;
    outcome.without_limits = measure_coverage(fabric, free.plan.probes, known);
  } else if (!arguments.earlier_plan) {
    known.max_rank = outcome.result.reachable_rank;
  }
  outcome.coverage = measure_coverage(fabric, probes, known);
  return outcome;
}

std::string plan_outcome_json(const PlanOutcome& outcome, const PlanArguments& arguments) {
  const PlanResult& result = outcome.result;
  return json_object([&](JsonWriter& json) {
    json.field("probe_count", result.plan.probes.size());
    json.field("redundant_probe_count", result.redundant_probe_count);
    json.field("direction_probe_count", result.direction_probe_count);
    json.field("bundle_probe_count", result.bundle_probe_count);
    json.field("is_capped", result.is_capped);
    if (arguments.earlier_plan) {
      json.field("kept_count", outcome.kept_count);
      json.field("dropped_count", outcome.dropped_count);
      json.field("added_count", result.plan.probes.size() - outcome.kept_count);
    }
    if (const auto& free = outcome.without_limits) {
      json.key("without_limits").object([&] {
        json.field("probe_count", free->probe_count);
        json.field("covered_count", free->covered_count);
        json.field("identifiable_count", free->identifiable_count);
        json.field("localizable_count", free->localizable_count);
        json.field("max_sends_per_endpoint", free->max_sends_per_endpoint);
      });
    }
    write_coverage(json.key("coverage"), *result.plan.topology, outcome.coverage);
  });
}

std::string plan_notes(const PlanOutcome& outcome, const PlanArguments& arguments) {
  const PlanResult& result = outcome.result;
  const Coverage& coverage = outcome.coverage;
  std::string notes;
  if (coverage.max_rank == 0)
    notes += "No two endpoints of this fabric can reach each other, so nothing can be probed.\n";
  else if (coverage.probe_count == coverage.max_rank && coverage.rank == coverage.max_rank)
    notes += "Minimal: no plan with fewer probes determines as much.\n";
  const auto note_extras = [&](std::uint32_t count, std::string_view purpose) {
    if (count > 0)
      notes += fmt::format("Beyond the rank: {} {}.\n", count_of(count, "probe"), purpose);
  };
  note_extras(result.redundant_probe_count, "for redundancy");
  note_extras(result.direction_probe_count, "to cross the remaining link directions");
  note_extras(result.bundle_probe_count, "to reach, most likely, each cable of a bundle");
  if (arguments.earlier_plan) {
    notes +=
        fmt::format("Kept {}, dropped {} and added {}.\n", count_of(outcome.kept_count, "probe"),
                    outcome.dropped_count, coverage.probe_count - outcome.kept_count);
  }
  if (result.is_capped && arguments.options.redundancy > 1)
    notes += "--max-sends leaves no room for the full --redundancy.\n";
  if (const auto& free = outcome.without_limits) {
    notes += "\nWhat the limits cost:\n" +
             comparison_text(std::vector{comparison_row("with limits", coverage),
                                         comparison_row("without", *free)});
  }
  if (arguments.output) notes += "Wrote " + *arguments.output + "\n";
  return notes.empty() ? notes : "\n" + notes;
}

ExitCode run_plan_command(const PlanArguments& arguments) {
  const Fabric fabric = load_fabric(arguments.source);
  const PlanOutcome outcome = plan_fabric(fabric, arguments);
  if (arguments.output)
    write_file(*arguments.output, plan_json(outcome.result.plan, &outcome.coverage));
  print(arguments.json
            ? plan_outcome_json(outcome, arguments)
            : coverage_text(*fabric.topology, outcome.coverage) + plan_notes(outcome, arguments));
  return ExitCode::done;
}

}  // namespace

void add_plan_command(Command& root) {
  Command command =
      root.subcommand("plan", "Plan the fewest probes that see every link, with their coverage");
  auto& arguments = command.state<PlanArguments>();
  add_fabric_option(command, arguments.source).required();
  command.text("-o,--output", arguments.output, "Where to write the plan").shown_as("FILE");
  command.integer("--redundancy", arguments.options.redundancy, 1, max_redundancy,
                  "Keep every link identifiable when one probe fewer than this is lost");
  command
      .texts("--exclude", arguments.excluded,
             "Endpoints or servers that may neither send nor answer, separated by commas")
      .shown_as("NAMES");
  command.integer("--max-sends", arguments.options.max_sends_per_endpoint, 1, 1'000'000,
                  "The most probes that one endpoint may send");
  command
      .text("--from", arguments.earlier_plan,
            "Re-plan locally: keep the probes of this plan that still fit, with their ids")
      .shown_as("FILE");
  command.seed(arguments.options.seed);
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_plan_command(arguments); });
}

}  // namespace fabricscope
