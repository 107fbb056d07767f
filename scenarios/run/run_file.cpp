#include "scenarios/run/run_file.h"

#include <cmath>

namespace fabricscope {

std::string run_json(const Scenario& scenario, std::string_view backend,
                     const SimulatedRun* simulation) {
  return json_object([&](JsonWriter& json) {
    json.format("fabricscope.run");
    json.field("backend", backend);
    json.field("scenario", scenario.file_name);
    json.field_if_set("description", scenario.description);
    json.field("seed", scenario.monitor.seed);
    if (scenario.monitor.focus) json.field("focus_link_index", scenario.monitor.focus);
    if (simulation == nullptr) return;
    write_simulation_members(json, *simulation);
    if (simulation->peak_utilisations.empty()) return;
    json.key("link_utilization").array([&] {
      for (const double share : simulation->peak_utilisations)
        json.value(std::round(share * 1e3) / 1e3);
    });
  });
}

}  // namespace fabricscope
