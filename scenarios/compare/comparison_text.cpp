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

std::optional<double> number_in(const JsonValue& row, std::string_view key) {
  const auto value = row.find(key);
  return value ? std::optional(value->number(0, 1e300)) : std::nullopt;
}

ComparedColumn number_column(std::string title, std::string key, int decimal_count = 0) {
  return {std::move(title), [key = std::move(key), decimal_count](const JsonValue& row) {
            const auto value = number_in(row, key);
            return value ? fmt::format("{:.{}f}", *value, decimal_count) : "-";
          }};
}

std::string time_cell(const JsonValue& row, std::string_view key) {
  const auto time_ns = number_in(row, key);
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
    return fmt::format("{:.4g}{}", number_in(row, "bisection_gbps").value_or(0) / 1e3,
                       row.at("bisection_exact").boolean() ? "" : " at most");
  };
  return {number_column("endpoints", "endpoint_count"),
          number_column("injection Gb/s", "injection_gbps"),
          number_column("diameter", "diameter"),
          {"bisection Tb/s", bisection},
          number_column("switches", "physical_switch_count"),
          number_column("cables", "cable_count"),
          number_column("cost " + study.prices.currency, "cost"),
          number_column("probes", "probe_count")};
}

std::vector<ComparedColumn> bandwidth_columns(const std::string& key) {
  const auto share = [key](const JsonValue& row) {
    const auto gbps = number_in(row, key + "_gbps");
    return gbps ? format_percent(*gbps / number_in(row, "injection_gbps").value_or(1)) : "-";
  };
  const auto spread = [key](const JsonValue& row) -> std::string {
    const auto low = number_in(row, key + "_min_gbps");
    if (!low || row.at("seed_count").count() == 1) return "-";
    return fmt::format("{:.0f} to {:.0f}", *low, number_in(row, key + "_max_gbps").value_or(0));
  };
  return {{"time", [key](const JsonValue& row) { return time_cell(row, key + "_ns"); }},
          number_column("Gb/s", key + "_gbps"),
          {"of injection", share},
          {"over seeds", spread},
          number_column("failed links", "failed_link_count"),
          number_column("slowdown", key + "_slowdown", 2)};
}

/// Fabrics of different sizes may give a model different phases.
std::string workload_table(const Comparison& comparison) {
  std::vector<std::vector<std::string>> cells{{"phase"}};
  for (const Comparison::Row& row : comparison.rows)
    cells[0].push_back(row.values.at("name").string());
  std::map<std::string, std::size_t> lines;
  for (std::size_t column = 1; column < cells[0].size(); ++column) {
    for (const JsonValue& phase : comparison.rows[column - 1].values.at("phases").items()) {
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
    json.field("warnings", comparison.warnings);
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
                                      "qp_count"};
  CsvWriter csv(keys);
  for (const Comparison::Row& row : comparison.rows) {
    for (const std::string& key : keys) {
      const auto value = row.values.find(key);
      if (!value || value->is_number())
        csv.number(number_in(row.values, key));
      else
        csv.text(value->is_string() ? value->string() : value->dump());
    }
  }
  return csv.take();
}

std::string comparison_text(const Study& study, const Comparison& comparison) {
  std::string text = compared_table(comparison, structure_columns(study));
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
        "Above 256 endpoints this is the busiest link's time plus latency, which sharing "
        "reaches.\n";
  if (study.includes(StudyPart::all_reduce)) {
    auto columns = bandwidth_columns("all_reduce");
    columns.push_back(
        {"algorithm", [](const JsonValue& row) { return row.text_or("all_reduce_algorithm"); }});
    text += fmt::format("\nAll-reduce of {}, simulated; bus bandwidth\n{}",
                        format_size(study.all_reduce_bytes), compared_table(comparison, columns));
  }
  if (study.workload_file) text += "\nWorkload, simulated\n" + workload_table(comparison);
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
