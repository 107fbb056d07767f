#include "analysis/report/live_report.h"

#include "analysis/report/pages.h"
#include "model/io/json_writer.h"

namespace fabricscope {

std::string live_state_json(const LiveState& state) {
  return json_object([&](JsonWriter& json) {
    json.field("round", state.round);
    json.field("edition", std::to_string(state.edition));
    json.field("age_ns", state.age);
    json.field("round_interval_ns", state.round_interval);
  });
}

std::string live_report_html(StoredRounds rounds, Diagnosis diagnosis, const std::string& run_json,
                             const LiveState& state, RouteFinder routes_of) {
  return report::page_html(
      report::live_page(std::move(rounds), std::move(diagnosis), run_json, state, routes_of));
}

}  // namespace fabricscope
