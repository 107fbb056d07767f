#include <fmt/core.h>

#include "analysis/report/columns.h"
#include "analysis/report/pages.h"
#include "model/basics/text.h"

namespace fabricscope::report {

Page calibration_page(const ReportSource& source) {
  const JsonValue file = JsonValue::read(join_path(source.directory, "calibration.json"));
  file.check_format("fabricscope.calibration");
  const std::vector<JsonValue> rows = file.at("rows").items();
  const bool is_fitted = file.at("fitted").boolean();
  return {.subject = fmt::format("calibrate {}: library {}", file.text_or("fabric"),
                                 file.text_or("library")),
          .basis = "Measured logs against simulation",
          .headline = fmt::format("The simulation is off by {} at the median, over {}",
                                  format_percent(figure_in(file, "median_error").value_or(0)),
                                  count_of(rows.size(), "measured size")),
          .summary = {is_fitted ? "The library was fitted to these very rows, so expect a larger "
                                  "error on other runs."
                                : "Nothing was fitted in this run."},
          .data = page_data("calibrate", [&](JsonWriter& json) {
            copy_warnings(json, file);
            json.key("rows").objects(rows, [&](const JsonValue& row) {
              copy_texts(json, row, {"log", "pattern", "algorithm", "protocol"});
              for (const char* key :
                   {"rank_count", "host_count", "bytes", "measured_ns", "simulated_ns"})
                json.field(key, row.at(key).number(1e-9, std::numeric_limits<double>::max()));
            });
          })};
}

}  // namespace fabricscope::report
