#include "scenarios/calibrate/calibration_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"
#include "model/io/text_table.h"

namespace fabricscope {
namespace {

using CalibrationRow = MeasuredCluster::Row;

std::uint32_t host_count_of(const NcclTest& test) { return std::ranges::max(test.hosts) + 1; }

std::string_view chosen_algorithm(const Operation& operation) {
  return is_collective(operation.pattern) ? name_of(operation.algorithm) : "";
}

std::string_view chosen_protocol(const Operation& operation) {
  return operation.protocol ? name_of(*operation.protocol) : "";
}

std::string test_table(std::span<const CalibrationRow> rows) {
  std::vector<std::vector<std::string>> cells{
      {"size (B)", "measured (us)", "simulated (us)", "error", "algorithm", "protocol"}};
  for (const CalibrationRow& row : rows)
    cells.push_back({std::to_string(row.size_bytes), fmt::format("{:.1f}", row.measured_ns / 1e3),
                     fmt::format("{:.1f}", row.simulated_ns / 1e3),
                     fmt::format("{:.1f}%", row.error() * 100),
                     std::string(chosen_algorithm(row.operation)),
                     std::string(chosen_protocol(row.operation))});
  const NcclTest& test = *rows.front().test;
  return fmt::format("{}: {} of {} ranks on {}, median error {}\n{}\n", test.file_name,
                     name_of(test.pattern), test.hosts.size(),
                     count_of(host_count_of(test), "host"), format_percent(median_error(rows)),
                     format_table(cells));
}

std::string parameter_table(const NcclSettings& settings, std::span<const std::string> unseen) {
  const NcclSettings usual;
  std::vector<std::vector<std::string>> cells{{"parameter", "fitted", "default"}};
  for (const NcclParameter& parameter : nccl_parameters())
    cells.push_back({std::string(parameter.key),
                     std::ranges::count(unseen, parameter.key) > 0
                         ? "-"
                         : fmt::format("{:g}", settings.*parameter.value),
                     fmt::format("{:g}", usual.*parameter.value)});
  return fmt::format("{}NCCL is taken to choose as on {} GPUs, {} LL128.\n\n", format_table(cells),
                     gpu_kind_names.at(static_cast<std::size_t>(settings.gpu)),
                     settings.has_ll128 ? "with" : "without");
}

}  // namespace

std::string calibration_json(const CalibrationReport& report) {
  return json_object([&](JsonWriter& json) {
    json.format("fabricscope.calibration");
    json.field("fabric", report.fabric);
    json.field("library", report.library.name);
    json.field("qp_count", report.library.qp_count);
    json.field("fitted", report.is_fitted);
    json.field("median_error", median_error(report.rows));
    if (const auto& settings = report.library.nccl)
      json.key("parameters").object([&] { write_nccl_settings(json, *settings); });
    json.field("unseen_parameters", report.unseen_keys);
    json.field("warnings", report.warnings);
    json.key("rows").objects(report.rows, [&](const CalibrationRow& row) {
      json.field("log", row.test->file_name);
      json.field("pattern", name_of(row.test->pattern));
      json.field("rank_count", row.test->hosts.size());
      json.field("host_count", host_count_of(*row.test));
      json.field("bytes", row.size_bytes);
      json.field("measured_ns", row.measured_ns);
      json.field("simulated_ns", row.simulated_ns);
      json.field("error", row.error());
      json.field_if_set("algorithm", chosen_algorithm(row.operation));
      json.field_if_set("protocol", chosen_protocol(row.operation));
    });
  });
}

std::string calibration_text(const CalibrationReport& report) {
  std::string text;
  for (std::span rest = report.rows; !rest.empty();) {
    const std::size_t count = std::ranges::count(rest, rest.front().test, &CalibrationRow::test);
    text += test_table(rest.first(count));
    rest = rest.subspan(count);
  }
  if (report.is_fitted && report.library.nccl)
    text += parameter_table(*report.library.nccl, report.unseen_keys);
  return text + fmt::format("The median error of the library {} is {} over {}{}.\n",
                            report.library.name, format_percent(median_error(report.rows)),
                            count_of(report.rows.size(), "row"),
                            report.is_fitted ? ", to which it was fitted" : "");
}

}  // namespace fabricscope
