#include <fabricscope/probing.h>

#include <chrono>
#include <thread>

#include "api/src/access.h"
#include "api/src/user_backend.h"
#include "scenarios/discover/discover_fabric.h"
#include "scenarios/watch/fabric_watch.h"
#include "topologies/generators/generate.h"

namespace fabricscope::v1 {
namespace {

Discovery discovery_of(DiscoveredFabric found) {
  return {Access::outside(found.fabric), spec_text(found.fabric.topology->data().family),
          found.complete, found.trace_count, std::move(found.warnings)};
}

/// The options are keys of a scenario, and are checked as those are.
Scenario scenario_of(const MonitorOptions& options) {
  const std::string keys = json_object([&](JsonWriter& json) {
    json.field("packets_per_probe", options.packets_per_probe);
    json.field("round_interval_ms", options.round_interval_ms);
    json.field("timeout_ms", options.timeout_ms);
  });
  Scenario scenario =
      read_scenario(JsonValue::parse({"MonitorOptions", keys}), ScenarioTarget::cluster);
  scenario.set_seed(options.seed);
  scenario.monitor.forever = true;
  return scenario;
}

}  // namespace

std::int64_t Backend::now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

void Backend::wait_until_ns(std::int64_t moment_ns) {
  std::this_thread::sleep_for(std::chrono::nanoseconds(moment_ns - now_ns()));
}

Discovery discover(Backend& backend, std::uint64_t seed) {
  return with_public_errors([&] {
    UserBackend inner(backend);
    return discovery_of(survey_fabric(inner, {.seed = seed}, {}));
  });
}

Discovery discover(const Fabric& fabric, std::uint64_t seed) {
  return with_public_errors([&] {
    return discovery_of(survey_simulated(Access::inside(fabric), {}, {.seed = seed}, {}));
  });
}

struct Monitor::State {
  State(const Fabric& fabric, Backend& given, const MonitorOptions& options)
      : backend(given), watch(Access::inside(fabric), backend, scenario_of(options), nullptr) {}

  UserBackend backend;
  FabricWatch watch;
};

Monitor::Monitor(const Fabric& fabric, Backend& backend, const MonitorOptions& options)
    : state_(
          with_public_errors([&] { return std::make_shared<State>(fabric, backend, options); })) {}

std::vector<Finding> Monitor::run_round() {
  return with_public_errors(
      [&] { return Access::outside(state_->watch.run_round().report.opened); });
}

Diagnosis Monitor::diagnosis() const { return Access::outside(state_->watch.diagnosis()); }

Fabric Monitor::fabric() const { return Access::outside(state_->watch.fabric()); }

}  // namespace fabricscope::v1
