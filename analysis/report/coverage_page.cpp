#include <fmt/core.h>

#include "analysis/report/columns.h"
#include "analysis/report/fabric_data.h"
#include "analysis/report/pages.h"
#include "analysis/report/probe_data.h"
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
  sentences.push_back(fmt::format(
      "Rank {} of a possible {}: {} identifiable, {} localizable. An endpoint sends at most {}.",
      coverage.rank, coverage.max_rank, count_of(coverage.identifiable_count, "link"),
      coverage.localizable_count, count_of(coverage.max_sends_per_endpoint, "probe")));
  if (const std::size_t count = coverage.uncovered_directions.size(); count > 0)
    sentences.push_back(count_of(count, "link direction is", "link directions are") +
                        " not crossed.");
  if (const std::size_t count = file.at("invalid_probes").items().size(); count > 0)
    sentences.push_back(
        fmt::format("Not counted: {} that the fabric cannot carry.", count_of(count, "probe")));
  if (coverage.unpinned_count > 0)
    sentences.push_back(
        fmt::format("{} may take several paths; only the links on all of them count.",
                    count_of(coverage.unpinned_count, "ping")));
  return sentences;
}

}  // namespace

Page coverage_page(const std::string& directory) {
  const JsonValue file = JsonValue::read(join_path(directory, "coverage.json"));
  file.check_format("fabricscope.coverage");
  SameRun same_run;
  same_run.check(file);
  const Plan plan = read_plan(join_path(directory, "checked_plan.json"), &same_run);
  const Topology& topology = *plan.topology;
  const Coverage coverage = read_coverage(file.at("coverage"), topology);
  const std::vector<PlanComparison> comparison = read_comparison(file.at("comparison"));
  const bool is_simulated = file.at("simulated_path_count").count() > 0;
  return {
      .subject = fmt::format("coverage of {}: {}", file.text_or("plan"), describe_size(topology)),
      .basis = is_simulated ? "Paths from a simulated hash" : "Computed from the topology",
      .headline = coverage_headline(coverage),
      .summary = coverage_summary(coverage, file),
      .data = page_data("coverage", [&](JsonWriter& json) {
        write_fabric_data(json, topology);
        write_link_coverage(json, topology, coverage);
        write_probe_data(json, plan, choose_probes(plan));
        write_comparison(json.key("comparison"), comparison);
        json.key("blind_spots").objects(coverage.blind_spots, [&](const BlindSpot& spot) {
          json.field("host", spot.host);
          json.field("links", spot.links);
        });
      })};
}

}  // namespace fabricscope::report
