#include "scenarios/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/planning/planner.h"
#include "model/basics/log.h"
#include "model/basics/progress.h"
#include "model/basics/text.h"
#include "model/graph/link_roles.h"
#include "model/io/result_folder.h"
#include "model/io/topology_file.h"
#include "scenarios/compare/bill.h"
#include "scenarios/compare/model_check.h"
#include "scenarios/compare/performance.h"
#include "scenarios/loaded_fabric.h"
#include "scenarios/process_pool.h"
#include "topologies/generators/generate.h"
#include "topologies/metrics/metrics.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {
namespace {

/// All-to-all routes every pair, which takes minutes from about this size on.
constexpr std::size_t slow_endpoint_count = 12000;
/// Separates a row from its fabric file in a worker's answer. JSON never holds it.
constexpr char answer_separator = '\0';
constexpr std::string_view compared_fabric_format = "fabricscope.compared_fabric";

Fabric with_injection(const Fabric& fabric, double injection_gbps) {
  const double factor = injection_gbps / mean_injection_gbps(*fabric.topology);
  if (std::abs(factor - 1) < 1e-9) return fabric;
  TopologyData data = fabric.topology->data();
  for (Link& link : data.links)
    if (!is_scale_up(link)) link.rate_gbps *= factor;
  return make_fabric(Topology(std::move(data)));
}

Fabric load_candidate(const Candidate& candidate, const Study& study) {
  FabricSource source = candidate.source;
  if (is_spec(source.fabric))
    source.fabric = spec_with_default(source.fabric, "switches", "physical");
  const Fabric fabric = load_fabric(source);
  const std::size_t count = fabric.topology->endpoints().size();
  if (count < 2 || mean_injection_gbps(*fabric.topology) == 0)
    throw InputError(fmt::format("{} has no two linked endpoints to carry traffic; leave it out",
                                 quote(candidate.name)));
  if (count >= slow_endpoint_count && study.includes(StudyPart::all_to_all))
    log_info(fmt::format(
        "all-to-all among {} endpoints takes minutes; --skip all-to-all leaves it out", count));
  return study.injection_gbps ? with_injection(fabric, *study.injection_gbps) : fabric;
}

void write_structure(JsonWriter& json, const Topology& topology, const PriceList& prices) {
  const Progress progress("diameter and bisection");
  const FabricMetrics metrics = measure_fabric(topology);
  json.field("endpoint_count", metrics.endpoint_count);
  json.field("injection_gbps", metrics.injection_gbps);
  json.field("diameter", metrics.reach.diameter);
  json.field("bisection_gbps", metrics.bisection.gbps);
  json.field("bisection_exact", metrics.bisection.exact());
  json.field("switch_count", metrics.switch_count);
  json.field("physical_switch_count", metrics.hardware.physical_switch_count);
  json.field("link_count", metrics.link_count);
  json.field("cable_count", metrics.hardware.cable_count);
  write_bill(json, metrics.hardware, prices);
}

std::string measure_candidate(std::size_t index, const Fabric& fabric, const Study& study,
                              std::optional<std::uint64_t> checked_bytes, bool makes_fabric_file) {
  const Candidate& candidate = study.candidates[index];
  const Progress progress(candidate.name);
  std::vector<double> utilization;
  const std::string row = json_object([&](JsonWriter& json) {
    json.field("name", candidate.name);
    json.field("fabric", candidate.source.fabric);
    write_structure(json, *fabric.topology, study.prices);
    std::vector<std::string> notes;
    utilization = write_performance(json, fabric, study, candidate.runs_workload, notes);
    if (checked_bytes) write_model_check(json, fabric, study, *checked_bytes, notes);
    std::optional<std::size_t> probe_count;
    if (study.includes(StudyPart::plan)) {
      const Progress planning("planning");
      probe_count = make_plan(fabric).plan.probes.size();
    }
    json.field("probe_count", probe_count);
    json.field("notes", notes);
    if (makes_fabric_file) json.field("file", fabric_file_name(index));
  });
  if (!makes_fabric_file) return row + answer_separator;
  return row + answer_separator +
         loaded_fabric_json(compared_fabric_format, *fabric.topology, utilization);
}

std::vector<std::string> fairness_warnings(const std::vector<Fabric>& fabrics) {
  std::vector<double> rates;
  std::vector<std::size_t> counts;
  for (const Fabric& fabric : fabrics) {
    rates.push_back(mean_injection_gbps(*fabric.topology));
    counts.push_back(fabric.topology->endpoints().size());
  }
  std::vector<std::string> warnings;
  if (const auto [low, high] = std::ranges::minmax(rates); high > low * 1.001)
    warnings.push_back(fmt::format(
        "injection bandwidth differs between the fabrics, from {:.6g} to {:.6g} Gb/s an endpoint; "
        "--injection-gbps {:.6g} makes it equal",
        low, high, high));
  if (const auto [low, high] = std::ranges::minmax(counts); high > low)
    warnings.push_back(
        fmt::format("the fabrics differ in size, from {} to {} endpoints", low, high));
  return warnings;
}

/// Each sentence once, with the fabrics that it concerns.
void add_row_warnings(Comparison& comparison) {
  std::map<std::string, std::vector<std::string>> names;
  for (const Comparison::Row& row : comparison.rows)
    for (const JsonValue& warning : row.values.at("warnings").items())
      names[warning.string()].push_back(row.values.at("name").string());
  for (const auto& [warning, fabrics] : names)
    comparison.warnings.push_back(fmt::format("on {}: {}", join(fabrics, " and "), warning));
}

void add_price_warnings(const std::vector<Fabric>& fabrics, const PriceList& prices,
                        Comparison& comparison) {
  if (prices.is_money_assumed) return;
  std::set<std::string> roles;
  for (const Fabric& fabric : fabrics)
    for (const auto& [kind, count] : count_hardware(*fabric.topology).cables)
      roles.insert(kind.first);
  const std::vector<std::string_view> names(roles.begin(), roles.end());
  for (std::string& warning : idle_price_warnings(prices.money, names))
    comparison.warnings.push_back(std::move(warning));
}

void add_ranking_changes(Comparison& comparison) {
  std::vector<JsonValue> rows;
  rows.reserve(comparison.rows.size());
  for (const Comparison::Row& row : comparison.rows) rows.push_back(row.values);
  comparison.ranking_changes = ranking_changes(rows);
  for (const RankingChange& change : comparison.ranking_changes)
    comparison.warnings.push_back(change.sentence());
}

}  // namespace

std::string fabric_file_name(std::size_t row) { return fmt::format("fabric{}.json", row); }

std::vector<std::string> fabric_files_in(const std::string& directory) {
  std::vector<std::string> names;
  for (std::size_t row = 0; row < max_candidate_count; ++row)
    if (is_written_as(join_path(directory, fabric_file_name(row)), compared_fabric_format))
      names.push_back(fabric_file_name(row));
  return names;
}

Comparison compare_fabrics(const Study& study, unsigned job_count, bool makes_fabric_files) {
  if (study.candidates.empty() || study.candidates.size() > max_candidate_count)
    throw InputError(fmt::format("give from 1 to {} fabrics, as arguments or in a --study file",
                                 max_candidate_count));
  Progress progress("comparing", "fabric", study.candidates.size());
  std::vector<Fabric> fabrics;
  for (const Candidate& candidate : study.candidates)
    fabrics.push_back(load_candidate(candidate, study));

  Comparison comparison{.warnings = fairness_warnings(fabrics),
                        .model_check_bytes = model_check_bytes(study, fabrics)};
  const auto measure = [&](std::size_t index) {
    try {
      return measure_candidate(index, fabrics[index], study, comparison.model_check_bytes,
                               makes_fabric_files);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} (on {})", error.what(), study.candidates[index].name));
    }
  };
  const auto on_done = [&](std::size_t index) {
    progress.advance();
    log_debug("measured " + study.candidates[index].name);
  };
  for (const std::string& answer : run_in_processes(fabrics.size(), job_count, measure, on_done)) {
    const std::size_t end = answer.find(answer_separator);
    comparison.rows.push_back(
        {JsonValue::parse({"row", answer.substr(0, end)}), answer.substr(end + 1)});
  }
  add_row_warnings(comparison);
  add_price_warnings(fabrics, study.prices, comparison);
  add_ranking_changes(comparison);
  return comparison;
}

}  // namespace fabricscope
