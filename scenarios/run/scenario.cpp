#include "scenarios/run/scenario.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "model/basics/text.h"
#include "sim/traffic/jobs/sources.h"
#include "sim/world/transport_file.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

constexpr std::array<std::string_view, 16> common_scenario_keys{"format",
                                                                "version",
                                                                "description",
                                                                "fabric",
                                                                "hccl_topo",
                                                                "plan",
                                                                "redundancy",
                                                                "max_sends_per_endpoint",
                                                                "seed",
                                                                "rounds",
                                                                "packets_per_probe",
                                                                "packet_budget",
                                                                "round_interval_ms",
                                                                "timeout_ms",
                                                                "retrace_rounds",
                                                                "follow_ups"};
constexpr std::array<std::string_view, 15> simulator_scenario_keys{
    "faults",      "random_faults", "traffic",           "noise",    "background_loss_rate",
    "probe_bytes", "tracing",       "source_port_count", "sharing",  "tolerance",
    "model",       "transport",     "library",           "qp_count", "switch_counters"};

constexpr std::uint32_t max_packets_per_probe = 1'000'000;
constexpr std::int64_t max_packet_budget = 100'000'000'000;
constexpr std::size_t max_listed_fault_count = 10'000;

void check_scenario_keys(const JsonValue& json, ScenarioTarget target) {
  json.check_format("fabricscope.scenario");
  std::vector<std::string_view> keys(common_scenario_keys.begin(), common_scenario_keys.end());
  keys.insert(keys.end(), simulator_scenario_keys.begin(), simulator_scenario_keys.end());
  json.allow_keys(keys);
  if (target == ScenarioTarget::simulator) return;
  for (const std::string_view key : simulator_scenario_keys)
    if (const auto value = json.find(key); value && !(value->is_array() && value->items().empty()))
      value->fail("only the simulator can obey this; remove it, or run with --backend sim");
}

std::optional<std::string> read_file_name(const JsonValue& json, std::string_view key) {
  const auto name = json.find(key);
  if (!name) return std::nullopt;
  return path_beside(json.file_name(), name->string());
}

Fabric read_scenario_fabric(const JsonValue& json) {
  const JsonValue value = json.at("fabric");
  const std::string text = value.string();
  const std::string beside = path_beside(json.file_name(), text);
  const FabricSource source{is_spec(text) && !path_exists(beside) ? text : beside,
                            read_file_name(json, "hccl_topo")};
  return value.located([&] { return load_fabric(source); });
}

Duration read_milliseconds(const JsonValue& json, double low, double high) {
  return std::chrono::nanoseconds(std::llround(json.number(low, high) * 1e6));
}

MonitorOptions read_monitor_options(const JsonValue& json) {
  MonitorOptions options;
  if (const auto rounds = json.find("rounds")) options.rounds = rounds->count(1, max_round_count);
  if (const auto count = json.find("packets_per_probe"))
    options.packets_per_probe = count->count(1, max_packets_per_probe);
  if (const auto budget = json.find("packet_budget"))
    options.packet_budget = budget->integer(1, max_packet_budget);
  if (const auto flag = json.find("follow_ups")) options.follow_ups = flag->boolean();
  if (const auto interval = json.find("round_interval_ms"))
    options.round_interval = read_milliseconds(*interval, 1, 3.6e6);
  if (const auto timeout = json.find("timeout_ms"))
    options.timeout = read_milliseconds(*timeout, 0.001, 60e3);
  if (const auto rounds = json.find("retrace_rounds"))
    options.retrace_rounds = rounds->count(0, max_round_count);
  return options;
}

NoiseOptions read_noise(const JsonValue& json) {
  if (json.dump() == "true") return {};
  if (json.dump() == "false") return NoiseOptions::none();
  if (json.is_string()) {
    const bool is_lab = json.choice(std::array<std::string_view, 2>{"default", "lab"}) == 1;
    return is_lab ? NoiseOptions::lab() : NoiseOptions();
  }
  json.allow_keys(
      {"jitter_ns", "host_noise_ns", "host_drift_ns", "stalls_per_second", "longest_stall_ms"});
  NoiseOptions noise;
  if (const auto jitter = json.find("jitter_ns")) noise.jitter = from_ns(jitter->number(0, 1e9));
  if (const auto scale = json.find("host_noise_ns"))
    noise.host_noise = from_ns(scale->number(0, 1e9));
  if (const auto mean = json.find("host_drift_ns"))
    noise.host_drift = from_ns(mean->number(0, 1e9));
  if (const auto rate = json.find("stalls_per_second"))
    noise.stalls_per_second = rate->number(0, 1e3);
  if (const auto stall = json.find("longest_stall_ms"))
    noise.longest_stall = read_milliseconds(*stall, 0, 60e3);
  return noise;
}

TracingOptions read_tracing(const JsonValue& json) {
  json.allow_keys({"silent_switch_fraction", "answer_loss_rate", "answers_per_second",
                   "answer_burst_count", "addressing"});
  TracingOptions tracing;
  if (const auto share = json.find("silent_switch_fraction"))
    tracing.silent_switch_fraction = share->number(0, 1);
  if (const auto rate = json.find("answer_loss_rate"))
    tracing.answer_loss_rate = rate->number(0, 1);
  if (const auto rate = json.find("answers_per_second"))
    tracing.answers_per_second = rate->number(0.001, 1e9);
  if (const auto burst = json.find("answer_burst_count")) {
    if (!tracing.answers_per_second) burst->fail("has no effect without answers_per_second");
    tracing.answer_burst_count = burst->count(1);
  }
  constexpr std::array<std::string_view, 2> names{"per_port", "per_switch"};
  if (const auto name = json.find("addressing"))
    tracing.addressing = static_cast<SwitchAddressing>(name->choice(names));
  return tracing;
}

NetworkOptions read_network(const JsonValue& json) {
  const auto model = json.find("model");
  const auto sharing = json.find("sharing");
  const auto tolerance = json.find("tolerance");
  const auto model_kind = static_cast<ModelKind>(model ? model->choice(model_kind_names) : 0);
  const auto kind = static_cast<SharingKind>(sharing ? sharing->choice(sharing_kind_names) : 0);
  const auto value = tolerance ? std::optional(tolerance->number(0, max_tolerance)) : std::nullopt;
  const JsonValue culprit = (model_kind == ModelKind::frame ? sharing : tolerance).value_or(json);
  NetworkOptions options =
      culprit.located([&] { return network_options(model_kind, kind, value, ""); });
  if (const auto transport = json.find("transport"); transport && transport->is_object()) {
    options.transport = read_transport(*transport);
  } else if (transport) {
    const std::string name = transport->string();
    options.transport = transport->located(
        [&] { return load_transport(name, path_beside(json.file_name(), name)); });
  }
  return options;
}

void read_simulation(const JsonValue& json, Scenario& scenario) {
  SimOptions& options = scenario.simulator;
  options.round_interval = scenario.monitor.round_interval;
  options.network = read_network(json);
  if (const auto noise = json.find("noise")) options.noise = read_noise(*noise);
  if (const auto rate = json.find("background_loss_rate"))
    options.background_loss_rate = rate->number(0, 1);
  if (const auto flag = json.find("switch_counters")) options.switch_counters = flag->boolean();
  if (const auto tracing = json.find("tracing")) options.tracing = read_tracing(*tracing);
  if (const auto count = json.find("source_port_count"))
    options.source_port_count = count->count(1, source_port_count);

  scenario.fabric = with_addresses(read_scenario_fabric(json), options.tracing.addressing);
  const Topology& topology = *scenario.fabric.topology;
  if (const auto size = json.find("probe_bytes")) {
    if (size->size_bytes() == 0 || size->size_bytes() > topology.physics().mtu_bytes)
      size->fail(
          fmt::format("a probe is one frame: from 1 to {} bytes", topology.physics().mtu_bytes));
    options.probe_bytes = static_cast<std::uint32_t>(size->size_bytes());
  }
  if (const auto faults = json.find("faults")) {
    const std::vector<JsonValue> items = faults->items();
    if (items.size() > max_listed_fault_count)
      faults->fail(
          fmt::format("{} faults are over the limit of {}", items.size(), max_listed_fault_count));
    for (const JsonValue& item : items)
      scenario.faults.push_back(read_scenario_fault(item, topology));
  }
  if (const auto entries = json.find("random_faults"))
    scenario.random_faults = read_random_faults(*entries, topology);
  scenario.traffic = json.find("traffic");
  scenario.library = with_library_keys({}, json);
  for (const std::string_view key : {"library", "qp_count"})
    if (json.find(key) && !scenario.traffic)
      json.at(key).fail("applies only to 'traffic'; remove it");
  if (scenario.traffic)
    read_traffic_sources(*scenario.traffic, scenario.fabric, options.seed, options.round_interval,
                         scenario.library);
}

}  // namespace

Scenario read_scenario(const JsonValue& json, ScenarioTarget target) {
  check_scenario_keys(json, target);
  Scenario scenario{.file_name = json.file_name(),
                    .description = json.text_or("description"),
                    .plan_file = read_file_name(json, "plan"),
                    .monitor = read_monitor_options(json)};
  if (const auto seed = json.find("seed")) scenario.set_seed(seed->integer(0, INT64_MAX));
  if (const auto count = json.find("redundancy"))
    scenario.planning.redundancy = count->count(1, max_redundancy);
  if (const auto count = json.find("max_sends_per_endpoint"))
    scenario.planning.max_sends_per_endpoint = count->count(1);
  if (target == ScenarioTarget::simulator) {
    read_simulation(json, scenario);
  } else if (json.find("fabric") || json.find("hccl_topo")) {
    scenario.fabric = read_scenario_fabric(json);
  }
  return scenario;
}

}  // namespace fabricscope
