#include <fmt/core.h>

#include <algorithm>

#include "analysis/report/columns.h"
#include "analysis/report/fabric_data.h"
#include "analysis/report/pages.h"
#include "analysis/report/probe_data.h"
#include "model/basics/shell.h"
#include "model/basics/text.h"
#include "model/io/coverage_file.h"
#include "model/io/plan_file.h"

namespace fabricscope::report {
namespace {

std::string coverage_headline(const Coverage& coverage) {
  const std::string links = count_of(coverage.link_count, "link");
  const std::string opening = count_of(coverage.probe_count, "probe covers", "probes cover");
  if (coverage.covered_count < coverage.link_count)
    return fmt::format("{} only {} of {}", opening, coverage.covered_count, links);
  if (coverage.identifiable_count == coverage.link_count)
    return fmt::format("{} all {}, and each one's own value is determined", opening, links);
  return fmt::format("{} all {}; {} can be told apart", opening, links, coverage.localizable_count);
}

std::vector<std::string> coverage_summary(const Coverage& coverage, const JsonValue& file) {
  std::vector<std::string> sentences;
  for (const JsonValue& failure : file.at("failures").items())
    sentences.push_back(fmt::format("Check failed: {}.", failure.string()));
  sentences.push_back(
      fmt::format("{} localizable, and {} identifiable. An endpoint sends at most {}.",
                  count_of(coverage.localizable_count, "link is", "links are"),
                  coverage.identifiable_count, count_of(coverage.max_sends_per_endpoint, "probe")));
  if (const std::size_t count = coverage.uncovered_directions.size(); count > 0)
    sentences.push_back(count_of(count, "link direction is", "link directions are") +
                        " not crossed.");
  if (const std::size_t count = file.at("invalid_probes").items().size(); count > 0)
    sentences.push_back(
        fmt::format("Not counted: {} that the fabric cannot carry.", count_of(count, "probe")));
  if (coverage.hashed_count > 0)
    sentences.push_back(
        fmt::format("{} may take several paths; only the links on all of them count.",
                    count_of(coverage.hashed_count, "ping")));
  if (const std::uint64_t count = coverage.unpinned_count - coverage.hashed_count; count > 0)
    sentences.push_back(fmt::format("The packets of {} are sprayed over all their paths.",
                                    count_of(count, "probe")));
  return sentences;
}

struct Recommendation {
  std::string text;
  std::string command;
};

std::vector<Recommendation> recommendations(const Coverage& coverage,
                                            std::span<const PlanComparison> plans,
                                            const JsonValue& file) {
  std::string fabric = shell_word(file.text_or("fabric"));
  if (const auto topo = file.find("hccl_topo"))
    fabric += " --hccl-topo " + shell_word(topo->string());
  const auto minimal = std::ranges::find(plans, "minimal", &PlanComparison::name);
  if (minimal == plans.end()) return {};
  const bool sees_less = coverage.rank < minimal->rank ||
                         coverage.covered_count < minimal->covered_count ||
                         coverage.localizable_count < minimal->localizable_count;
  std::vector<Recommendation> steps;
  if (sees_less || coverage.probe_count > minimal->probe_count)
    steps.push_back(
        {fmt::format("Use the minimal plan: with {} it covers {} and tells {} apart.",
                     count_of(minimal->probe_count, "probe"),
                     count_of(minimal->covered_count, "link"), minimal->localizable_count),
         fmt::format("fabricscope plan {} -o plan.json", fabric)});
  if (sees_less && coverage.hashed_count < coverage.probe_count)
    steps.push_back(
        {"Or keep the probes whose paths are known, and add the fewest that complete them.",
         fmt::format("fabricscope coverage {} --plan {} --repair repaired.json", fabric,
                     shell_word(file.text_or("plan")))});
  if (coverage.hashed_count > 0)
    steps.push_back(
        {"If you keep these pings, send each from many source ports, so that it meets all of its "
         "paths."});
  if (steps.empty())
    steps.push_back({"Keep this plan: the minimal one sees no more, and is no smaller."});
  if (minimal->localizable_count < minimal->covered_count)
    steps.push_back(
        {"No probes can tell the links of some groups apart on this fabric. Read the switches' "
         "counters too."});
  return steps;
}

}  // namespace

Page coverage_page(const ReportSource& source) {
  const JsonValue file = JsonValue::read(join_path(source.directory, "coverage.json"));
  file.check_format("fabricscope.coverage");
  SameRun same_run;
  same_run.check(file);
  const Plan plan = read_plan(join_path(source.directory, "checked_plan.json"), &same_run);
  const Topology& topology = *plan.topology;
  const Coverage coverage = read_coverage(file.at("coverage"), topology);
  const std::vector<PlanComparison> comparison = read_comparison(file.at("comparison"));
  const bool is_simulated = file.at("simulated_path_count").count() > 0;
  return {.subject = fmt::format("coverage of {} on {}: {}", file.text_or("plan"),
                                 file.text_or("fabric"), describe_size(topology)),
          .basis = is_simulated ? "Paths from a simulated hash" : "Computed from the topology",
          .headline = coverage_headline(coverage),
          .summary = coverage_summary(coverage, file),
          .data = page_data("coverage", [&](JsonWriter& json) {
            write_fabric_data(json, topology);
            write_link_coverage(json, topology, coverage);
            const PlanReach reach(plan, source.routes_of(plan));
            write_probe_data(json, reach, choose_probes(reach));
            json.field("unlisted_count",
                       coverage.probe_count -
                           std::min<std::uint64_t>(coverage.probe_count, plan.probes.size()));
            json.key("recommendations")
                .objects(recommendations(coverage, comparison, file),
                         [&](const Recommendation& step) {
                           json.field("text", step.text);
                           json.field("command", step.command);
                         });
            write_comparison(json.key("comparison"), comparison);
            json.key("blind_spots").objects(coverage.blind_spots, [&](const BlindSpot& spot) {
              json.field("host", spot.host);
              json.field("links", spot.links);
            });
          })};
}

}  // namespace fabricscope::report
