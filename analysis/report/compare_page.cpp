#include <fmt/core.h>

#include <algorithm>

#include "analysis/report/columns.h"
#include "analysis/report/fabric_data.h"
#include "analysis/report/pages.h"
#include "model/basics/text.h"
#include "model/io/run_id.h"

namespace fabricscope::report {
namespace {

/// The fabrics past this many links in all are compared but not drawn.
constexpr std::uint64_t drawn_link_budget = 600'000;

/// The name of the row with the highest merit, and how many come within half a percent of it.
/// Nothing where no row has a merit.
template <typename Merit>
std::optional<std::string> leader(const std::vector<JsonValue>& rows, const Merit& merit_of) {
  std::vector<std::optional<double>> merits;
  merits.reserve(rows.size());
  for (const JsonValue& row : rows) merits.push_back(merit_of(row));
  const auto best = std::ranges::max_element(merits);
  if (best == merits.end() || !*best) return std::nullopt;
  const double top = best->value_or(0);
  const auto tied_count = std::ranges::count_if(merits, [&](std::optional<double> merit) {
    return merit && *merit >= top - 0.005 * std::abs(top);
  });
  std::string name = rows[best - merits.begin()].at("name").string();
  if (tied_count > 1) name += fmt::format(" (level with {})", count_of(tied_count - 1, "other"));
  return name;
}

std::optional<std::string> lowest(const std::vector<JsonValue>& rows, std::string_view key) {
  return leader(rows, [&](const JsonValue& row) {
    const auto value = figure_in(row, key);
    return value ? std::optional(-*value) : std::nullopt;
  });
}

/// Who wins at what, the most telling first.
std::vector<std::string> compare_verdicts(const std::vector<JsonValue>& rows) {
  std::vector<std::string> verdicts;
  const auto add = [&](const std::optional<std::string>& name, const std::string& feat) {
    if (name) verdicts.push_back(fmt::format("{}: {}", feat, *name));
  };
  add(lowest(rows, "workload_ns"), "Fastest on the workload");
  for (const auto& [label, key] :
       {std::pair{"all-to-all", "all_to_all_gbps"}, {"all-reduce", "all_reduce_gbps"}}) {
    const auto bandwidth = [name = key](const JsonValue& row) { return figure_in(row, name); };
    const auto for_money = [&](const JsonValue& row) -> std::optional<double> {
      const auto gbps = bandwidth(row);
      const double cost = figure_in(row, "cost").value_or(0);
      if (!gbps || cost == 0) return std::nullopt;
      return *gbps * row.at("endpoint_count").count() / cost;
    };
    add(leader(rows, bandwidth), fmt::format("Most {} bandwidth", label));
    add(leader(rows, for_money), fmt::format("Most {} for the money", label));
  }
  add(lowest(rows, "cost"), "Cheapest");
  return verdicts;
}

void write_compared_row(JsonWriter& json, const JsonValue& row) {
  json.field("name", row.at("name").string());
  copy_figures(
      json, row,
      {"endpoint_count", "injection_gbps", "diameter", "bisection_gbps", "physical_switch_count",
       "cable_count", "cost", "power_watts", "probe_count", "failed_link_count", "workload_ns"});
  copy_figures(json, row,
               {"all_to_all_gbps", "all_to_all_min_gbps", "all_to_all_max_gbps",
                "all_to_all_slowdown", "all_to_all_max_slowdown"});
  copy_figures(json, row,
               {"all_reduce_gbps", "all_reduce_min_gbps", "all_reduce_max_gbps",
                "all_reduce_slowdown", "all_reduce_max_slowdown"});
  copy_figures(json, row, {"model_check_flow_gbps", "model_check_frame_gbps"});
  json.field("bisection_exact", row.at("bisection_exact").boolean());
  json.field("is_busiest_link_time", row.text_or("all_to_all_method") == "busiest-link");
  json.field("limit", row.text_or("limit"));
  write_column(json, "notes", list_in(row, "notes"), &JsonValue::string);
  json.key("all_reduce_sizes")
      .objects(list_in(row, "all_reduce_sizes"), [&](const JsonValue& size) {
        json.field("bytes", size.at("bytes").size_bytes());
        json.field("completion_ns", figure_in(size, "completion_ns"));
        const auto gbytes_per_s = figure_in(size, "busbw_gbytes_per_s");
        json.field("busbw_gbps", gbytes_per_s ? std::optional(8 * *gbytes_per_s) : std::nullopt);
      });
  json.key("phases").objects(list_in(row, "phases"), [&](const JsonValue& phase) {
    json.field("name", phase.at("name").string());
    json.field("time_ns", figure_in(phase, "time_ns"));
  });
}

}  // namespace

Page compare_page(const ReportSource& source) {
  const JsonValue file = JsonValue::read(join_path(source.directory, "compare.json"));
  file.check_format("fabricscope.compare");
  SameRun same_run;
  same_run.check(file);
  const std::vector<JsonValue> rows = file.at("fabrics").items();
  const std::vector<std::string> verdicts = compare_verdicts(rows);
  if (verdicts.empty()) file.at("fabrics").fail("no fabric has figures; write the results again");

  Page page{.subject = "compare " + count_of(rows.size(), "fabric"),
            .basis = "Simulated, seed " + file.at("seed").text(),
            .headline = verdicts.front()};
  if (const auto library = file.find("library")) page.basis += ", library " + library->string();
  if (const auto description = file.find("description"))
    page.subject += ": " + description->string();
  if (rows.size() == 1) page.headline = "Figures of " + rows.front().at("name").string();
  for (std::size_t index = 1; rows.size() > 1 && index < verdicts.size(); ++index)
    page.summary.push_back(verdicts[index] + ".");
  if (!list_in(file, "ranking_changes").empty())
    page.summary.emplace_back("Some rankings are not certain, as listed below.");
  page.data = page_data("compare", [&](JsonWriter& json) {
    json.field("currency", file.text_or("currency"));
    for (const char* key : {"all_to_all_bytes", "all_reduce_bytes"})
      json.field(key, file.at(key).size_bytes());
    json.field("price_basis", file.text_or("price_basis"));
    json.field("model_check_bytes", figure_in(file, "model_check_bytes"));
    copy_warnings(json, file);
    std::uint64_t drawn_link_count = 0;
    json.key("rows").objects(rows, [&](const JsonValue& row) {
      write_compared_row(json, row);
      if (const auto name = row.find("file"); name && drawn_link_count < drawn_link_budget)
        drawn_link_count +=
            write_loaded_fabric(json, join_path(source.directory, name->string()), same_run)
                .link_count();
    });
  });
  return page;
}

}  // namespace fabricscope::report
