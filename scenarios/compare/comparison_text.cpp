#include "scenarios/compare/comparison_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "model/basics/text.h"
#include "model/io/csv.h"
#include "model/io/json_writer.h"
#include "model/io/text_table.h"

namespace fabricscope {
namespace {

struct ComparedColumn {
  std::string title;
  std::function<std::string(const JsonValue& row)> cell;
};

ComparedColumn number_column(std::string title, std::string key, int decimal_count = 0) {
  return {std::move(title), [key = std::move(key), decimal_count](const JsonValue& row) {
            const auto value = figure_of(row, key);
            return value ? fmt::format("{:.{}f}", *value, decimal_count) : "-";
          }};
}

std::string time_cell(const JsonValue& row, std::string_view key) {
  const auto time_ns = figure_of(row, key);
  return time_ns ? format_duration(from_ns(*time_ns)) : "-";
}

std::string compared_table(const Comparison& comparison,
                           const std::vector<ComparedColumn>& columns) {
  std::vector<std::vector<std::string>> cells{{"fabric"}};
  for (const ComparedColumn& column : columns) cells[0].push_back(column.title);
  for (const Comparison::Row& row : comparison.rows) {
    cells.push_back({row.values.at("name").string()});
    for (const ComparedColumn& column : columns) cells.back().push_back(column.cell(row.values));
  }
  return format_table(cells);
}

std::vector<ComparedColumn> structure_columns(const Study& study) {
  const auto bisection = [](const JsonValue& row) {
    return fmt::format("{:.4g}{}", figure_of(row, "bisection_gbps").value_or(0) / 1e3,
                       row.at("bisection_exact").boolean() ? "" : " at most");
  };
  return {number_column("endpoints", "endpoint_count"),
          number_column("injection Gb/s", "injection_gbps"),
          number_column("diameter", "diameter"),
          {"bisection Tb/s", bisection},
          number_column("switches", "physical_switch_count"),
          number_column("cables", "cable_count"),
          number_column("cost " + study.prices.currency, "cost"),
          {"power kW",
           [](const JsonValue& row) {
             return fmt::format("{:.1f}", figure_of(row, "power_watts").value_or(0) / 1e3);
           }},
          number_column("probes", "probe_count")};
}

ComparedColumn share_column(const std::string& key) {
  return {"of injection", [key](const JsonValue& row) {
            const auto gbps = figure_of(row, key);
            return gbps ? format_percent(*gbps / figure_of(row, "injection_gbps").value_or(1))
                        : "-";
          }};
}

std::vector<ComparedColumn> bandwidth_columns(const std::string& key) {
  const auto draws = [key](const JsonValue& row) -> std::string {
    const auto low = figure_of(row, key + "_min_slowdown");
    const auto high = figure_of(row, key + "_max_slowdown");
    if (!low || row.at("draw_count").count() == 1) return "-";
    return fmt::format("{:.2f} to {}", *low, high ? fmt::format("{:.2f}", *high) : "lost");
  };
  const auto spread = [key](const JsonValue& row) -> std::string {
    const auto low = figure_of(row, key + "_min_gbps");
    if (!low || row.at("seed_count").count() == 1) return "-";
    return fmt::format("{:.0f} to {:.0f}", *low, figure_of(row, key + "_max_gbps").value_or(0));
  };
  return {{"time", [key](const JsonValue& row) { return time_cell(row, key + "_ns"); }},
          number_column("Gb/s", key + "_gbps"),
          share_column(key + "_gbps"),
          {"over seeds", spread},
          number_column("failed links", "failed_link_count"),
          number_column("slowdown", key + "_slowdown", 2),
          {"over draws", draws}};
}

/// Fabrics of different sizes may give a model different phases.
std::string workload_table(const Comparison& comparison) {
  std::vector<std::vector<std::string>> cells{{"phase"}};
  for (const Comparison::Row& row : comparison.rows)
    cells[0].push_back(row.values.at("name").string());
  std::map<std::string, std::size_t> lines;
  for (std::size_t column = 1; column < cells[0].size(); ++column) {
    const auto phases = comparison.rows[column - 1].values.find("phases");
    if (!phases) continue;
    for (const JsonValue& phase : phases->items()) {
      const auto [line, is_new] = lines.try_emplace(phase.at("name").string(), cells.size());
      if (is_new) cells.emplace_back(comparison.rows.size() + 1, "-").front() = line->first;
      cells[line->second][column] = time_cell(phase, "time_ns");
    }
  }
  const auto add_line = [&](const char* title, std::string_view key) {
    const auto has_key = [&](const Comparison::Row& row) {
      return row.values.find(key).has_value();
    };
    if (key != "workload_ns" && std::ranges::none_of(comparison.rows, has_key)) return;
    cells.push_back({title});
    for (const Comparison::Row& row : comparison.rows)
      cells.back().push_back(time_cell(row.values, key));
  };
  add_line("exposed communication", "exposed_communication_ns");
  add_line("all, with compute", "workload_ns");
  add_line("under the best seed", "workload_min_ns");
  add_line("under the worst seed", "workload_max_ns");
  return format_table(cells);
}

std::string model_check_text(const Study& study, const Comparison& comparison) {
  if (!study.checks_models()) return "";
  if (!comparison.model_check_bytes)
    return "Frames would take long at this size, so the ranking was not checked in both models; "
           "--model-check-bytes does that.\n";
  return fmt::format(
      "\nAll-to-all of {} a pair in both models, simulated\n{}",
      format_size(*comparison.model_check_bytes),
      compared_table(comparison, {number_column("flows Gb/s", "model_check_flow_gbps"),
                                  share_column("model_check_flow_gbps"),
                                  number_column("frames Gb/s", "model_check_frame_gbps"),
                                  share_column("model_check_frame_gbps")}));
}

/// What cost and power rest on.
std::string price_basis(const PriceList& prices, const Comparison& comparison) {
  std::string text = "Cost and power are of switches and cables, from ";
  if (prices.is_money_assumed)
    text += "assumed figures that --prices replaces.";
  else
    text += prices.is_power_assumed ? "the price list and assumed watts." : "the price list.";
  const auto is_scaled = [](const Comparison::Row& row) {
    return std::ranges::any_of(row.values.at("bill").items(),
                               [](const JsonValue& line) { return line.at("scaled").boolean(); });
  };
  if (const auto count = std::ranges::count_if(comparison.rows, is_scaled); count > 0)
    text += fmt::format(" For {}, sizes that are not listed are scaled from the nearest.",
                        count_of(count, "fabric"));
  return text;
}

std::string limits_text(const Comparison& comparison) {
  std::string text;
  for (const Comparison::Row& row : comparison.rows)
    if (const auto limit = row.values.find("limit"))
      text += fmt::format("{}: {}.\n", row.values.at("name").string(), limit->string());
  return text.empty() ? text : "\nWhat limits each\n" + text;
}

}  // namespace

std::string comparison_json(const Study& study, const Comparison& comparison) {
  return json_object([&](JsonWriter& json) {
    json.format("fabricscope.compare");
    json.field_if_set("description", study.description);
    json.field("currency", study.prices.currency);
    json.field("all_to_all_bytes", study.all_to_all_bytes);
    json.field("all_reduce_bytes", study.all_reduce_bytes);
    json.field("seed", study.seed);
    json.field("model", name_of(study.network.model));
    json.field("library", study.library.name);
    json.field("qp_count", study.library.qp_count);
    json.field("price_basis", price_basis(study.prices, comparison));
    json.field("model_check_bytes", comparison.model_check_bytes);
    json.field("warnings", comparison.warnings);
    json.key("ranking_changes")
        .objects(comparison.ranking_changes, [&](const RankingChange& change) {
          json.field("figure", change.figure);
          json.field("cause", change.cause);
          json.key("pairs").array([&] {
            for (const auto& [one, other] : change.pairs) json.value(std::vector{one, other});
          });
        });
    json.key("fabrics").array([&] {
      for (const Comparison::Row& row : comparison.rows) json.raw(row.values.dump());
    });
  });
}

std::string comparison_csv(const Comparison& comparison) {
  const std::vector<std::string> keys{"name",
                                      "fabric",
                                      "endpoint_count",
                                      "injection_gbps",
                                      "diameter",
                                      "bisection_gbps",
                                      "bisection_exact",
                                      "switch_count",
                                      "physical_switch_count",
                                      "link_count",
                                      "cable_count",
                                      "cost",
                                      "all_to_all_ns",
                                      "all_to_all_gbps",
                                      "all_to_all_min_gbps",
                                      "all_to_all_max_gbps",
                                      "all_to_all_slowdown",
                                      "all_to_all_method",
                                      "all_reduce_ns",
                                      "all_reduce_gbps",
                                      "all_reduce_min_gbps",
                                      "all_reduce_max_gbps",
                                      "all_reduce_slowdown",
                                      "all_reduce_algorithm",
                                      "seed_count",
                                      "failed_link_count",
                                      "probe_count",
                                      "workload_ns",
                                      "exposed_communication_ns",
                                      "library",
                                      "qp_count",
                                      "power_watts",
                                      "draw_count",
                                      "all_to_all_min_slowdown",
                                      "all_to_all_max_slowdown",
                                      "all_reduce_min_slowdown",
                                      "all_reduce_max_slowdown",
                                      "model_check_flow_gbps",
                                      "model_check_frame_gbps",
                                      "limit"};
  CsvWriter csv(keys);
  for (const Comparison::Row& row : comparison.rows) {
    for (const std::string& key : keys) {
      const auto value = row.values.find(key);
      if (!value || value->is_number())
        csv.number(figure_of(row.values, key));
      else
        csv.text(value->is_string() ? value->string() : value->dump());
    }
  }
  return csv.take();
}

std::string comparison_text(const Study& study, const Comparison& comparison) {
  std::string text = compared_table(comparison, structure_columns(study)) +
                     price_basis(study.prices, comparison) + "\n";
  if (study.includes(StudyPart::all_to_all))
    text +=
        fmt::format("\nAll-to-all of {} a pair, simulated; bandwidth that each endpoint sends\n{}",
                    format_size(study.all_to_all_bytes),
                    compared_table(comparison, bandwidth_columns("all_to_all")));
  const auto is_estimated = [](const Comparison::Row& row) {
    return row.values.text_or("all_to_all_method") == "busiest-link";
  };
  if (std::any_of(comparison.rows.begin(), comparison.rows.end(), is_estimated))
    text +=
        "Above 256 endpoints this is the busiest link's time plus latency: a bound that fair "
        "sharing reaches.\n";
  text += model_check_text(study, comparison);
  if (study.includes(StudyPart::all_reduce)) {
    auto columns = bandwidth_columns("all_reduce");
    columns.push_back(
        {"algorithm", [](const JsonValue& row) { return row.text_or("all_reduce_algorithm"); }});
    text += fmt::format("\nAll-reduce of {}, simulated; bus bandwidth\n{}",
                        format_size(study.all_reduce_bytes), compared_table(comparison, columns));
  }
  if (study.workload_file) text += "\nWorkload, simulated\n" + workload_table(comparison);
  text += limits_text(comparison);
  if (study.includes(StudyPart::all_to_all) || study.includes(StudyPart::all_reduce) ||
      study.workload_file)
    text += fmt::format("\nTimes are from the {} model, with the library {} and {} a connection.\n",
                        name_of(study.network.model), study.library.name,
                        count_of(study.library.qp_count, "QP"));
  std::string notes;
  for (const Comparison::Row& row : comparison.rows)
    for (const JsonValue& note : row.values.at("notes").items())
      notes += fmt::format("{}: {}\n", row.values.at("name").string(), note.string());
  return notes.empty() ? text : text + "\n" + notes;
}

}  // namespace fabricscope
