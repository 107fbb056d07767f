#include "tests/support/readers.h"

#include <fstream>

#include "analysis/diagnosis/replay.h"
#include "analysis/discovery/lldp/lldp_files.h"
#include "analysis/discovery/matching/expected.h"
#include "analysis/planning/planner.h"
#include "model/basics/name_list.h"
#include "model/io/counter_file.h"
#include "model/io/coverage_file.h"
#include "model/io/diagnosis_file.h"
#include "model/io/measurement_file.h"
#include "model/io/ping_list.h"
#include "model/io/plan_file.h"
#include "model/routing/router.h"
#include "scenarios/calibrate/nccl_log.h"
#include "scenarios/campaign/shard.h"
#include "scenarios/campaign/trial.h"
#include "scenarios/compare/study.h"
#include "scenarios/run/scenario.h"
#include "scenarios/run/settings.h"
#include "scenarios/score/causes.h"
#include "sim/faults/fault_file.h"
#include "sim/traffic/chakra/trace_program.h"
#include "sim/traffic/input/flow_file.h"
#include "sim/traffic/input/matrix_file.h"
#include "sim/traffic/input/placement.h"
#include "sim/traffic/input/workload_file.h"
#include "sim/world/transport_file.h"
#include "tests/support/files.h"
#include "tests/support/reader_trial.h"
#include "topologies/generators/generate.h"
#include "topologies/import/hccl/graph.h"
#include "topologies/import/import.h"
#include "topologies/load.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {
namespace {

constexpr const char* reader_spec = "spine-leaf:leaves=3,spines=2,nics_per_leaf=2";

/// An edited file must be refused or route without a loop.
void route_some_pairs(Topology topology) {
  const Fabric fabric = make_fabric(std::move(topology));
  const auto endpoints = fabric.topology->endpoints();
  const auto some = endpoints.first(std::min<std::size_t>(endpoints.size(), 8));
  const Router router(fabric, 1);
  for (const NodeId src : some)
    for (const NodeId dst : some) router.route({src, dst});
}

/// The fabric also serves as a cabling plan.
void read_as_fabric(const TextFile& file, const Topology& found) {
  auto imported = import_fabric(file, std::nullopt);
  auto* topology = std::get_if<Topology>(&imported);
  if (topology == nullptr) return;
  Discovery discovery{found};
  if (topology->link_count() < 16) match_expected(discovery, *topology, std::nullopt);
  route_some_pairs(std::move(*topology));
}

void read_as_lldp(const TextFile& file, const Topology& found) {
  Discovery discovery{found};
  match_expected(discovery, found, LldpRecords{{read_lldp_dump(file, "server0")}});
}

void read_as_placement(const TextFile& file, const Topology& topology) {
  static const TempDir folder;
  std::ofstream(folder.file("ranks")) << file.text;
  place_ranks(topology, folder.file("ranks"), 1);
}

void read_as_workload(const TextFile& file, const Fabric& fabric) {
  for (const char* library : {"ideal", "nccl"}) {
    OperationScheduler scheduler(fabric, 1, load_library(library));
    read_workload(file, fabric.topology->endpoints(), scheduler, 1);
  }
}

/// By its length, the trace stands for all ranks or for each of two.
void read_as_chakra(const std::string& bytes, const Fabric& fabric) {
  OperationScheduler scheduler(fabric, 1);
  chakra::TraceSet set{"input", {chakra::decode_trace("input", bytes)}};
  if (bytes.size() % 2 == 0) set.traces.push_back(set.traces.front());
  chakra::trace_program(set, fabric.topology->endpoints(), scheduler);
}

void read_as_sweep(const std::string& text) {
  static const JsonValue scenario = JsonValue::parse(
      {"scenario", std::string(R"({"faults": [{}], "fabric": ")") + reader_spec + "\"}"});
  for (const Setting& setting : parse_sweep(text)) with_settings(scenario, {&setting, 1});
}

/// One document stands for both files.
void read_as_hccl_pair(const TextFile& file) {
  const hccl::Document document = hccl::parse_document(file);
  const hccl::Server server = hccl::read_server(document.json.at("server"));
  if (document.ranks) route_some_pairs(hccl::cluster_graph(*document.ranks, server, file.name));
}

}  // namespace

std::vector<std::string> readers_that_accept(const std::string& text) {
  static const Fabric fabric = load_fabric({reader_spec});
  ReaderTrial attempt;
  attempt("chakra", [&] { read_as_chakra(text, fabric); });
  if (!ReaderTrial::is_text(text)) return attempt.accepted;
  static const Plan plan = make_plan(fabric).plan;
  const Topology& topology = *fabric.topology;
  const TextFile file{"input", text};
  attempt("spec", [&] { route_some_pairs(generate(text)); });
  attempt("fabric", [&] { read_as_fabric(file, topology); });
  attempt("hccl", [&] { read_as_hccl_pair(file); });
  attempt("plan", [&] { check_plan(file, fabric); });
  attempt("pings", [&] { read_ping_list(file, topology); });
  attempt("measurements", [&] { diagnose(plan, read_measurements(file, plan)); });
  attempt("counters", [&] { read_counters(file, topology); });
  attempt("flows", [&] { read_flow_file(file, topology, topology.endpoints()); });
  attempt("matrix", [&] { read_matrix_file(file, 2); });
  attempt("lldp", [&] { read_as_lldp(file, topology); });
  attempt("addresses", [&] { read_switch_addresses(file); });
  attempt("placement", [&] { read_as_placement(file, topology); });
  attempt("names", [&] { expand_name_list(text, 1 << 16); });
  attempt("sweep", [&] { read_as_sweep(text); });
  attempt("shard", [&] { parse_shard(text); });
  attempt("faults", [&] { read_timed_faults(JsonValue::parse(file), topology); });
  attempt("transport", [&] { read_transport(JsonValue::parse(file)); });
  attempt("workload", [&] { read_as_workload(file, fabric); });
  attempt("nccl", [&] { read_nccl_log(file); });
  attempt("library", [&] { read_nccl_settings(JsonValue::parse(file)); });
  attempt("groups", [&] { chakra::read_group_table(JsonValue::parse(file)); });
  attempt("study", [&] { read_study(JsonValue::parse(file)); });
  attempt("trial", [&] { read_trial(JsonValue::parse(file)); });
  attempt("coverage", [&] { read_coverage(JsonValue::parse(file), topology); });
  attempt("comparison", [&] { read_comparison(JsonValue::parse(file)); });
  attempt("diagnosis", [&] { read_diagnosis(JsonValue::parse(file)); });
  attempt("truth", [&] { read_truth_with_causes(JsonValue::parse(file)); });
  attempt("scenario", [&] {
    read_scenario(JsonValue::parse(file).with("/fabric", std::string("\"") + reader_spec + "\""));
  });
  return attempt.accepted;
}

}  // namespace fabricscope
