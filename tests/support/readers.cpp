#include "tests/support/readers.h"

#include <utf8cpp/utf8/core.h>

#include "analysis/diagnosis/replay.h"
#include "analysis/discovery/lldp/lldp_files.h"
#include "analysis/planning/planner.h"
#include "model/io/counter_file.h"
#include "model/io/diagnosis_file.h"
#include "model/io/measurement_file.h"
#include "model/io/ping_list.h"
#include "model/io/plan_file.h"
#include "model/io/truth_file.h"
#include "model/routing/router.h"
#include "scenarios/run/scenario.h"
#include "sim/traffic/input/flow_file.h"
#include "sim/traffic/input/matrix_file.h"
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

void read_as_fabric(const TextFile& file) {
  auto imported = import_fabric(file, std::nullopt);
  if (auto* topology = std::get_if<Topology>(&imported)) route_some_pairs(std::move(*topology));
}

/// One document stands for both files.
void read_as_hccl_pair(const TextFile& file) {
  const hccl::Document document = hccl::parse_document(file);
  const hccl::Server server = hccl::read_server(document.json.at("server"));
  if (document.ranks) route_some_pairs(hccl::cluster_graph(*document.ranks, server, file.name));
}

}  // namespace

std::vector<std::string> readers_that_accept(const std::string& text) {
  // read_text_file lets nothing else through.
  if (!utf8::is_valid(text.begin(), text.end()) || text.find('\0') != std::string::npos) return {};
  static const Fabric fabric = load_fabric({reader_spec});
  static const Plan plan = make_plan(fabric).plan;
  const Topology& topology = *fabric.topology;
  const TextFile file{"input", text};
  std::vector<std::string> accepted;
  const auto attempt = [&](const char* name, const std::function<void()>& read) {
    try {
      read();
      accepted.emplace_back(name);
    } catch (const InputError&) {
      // A refusal is a right answer.
    }
  };
  attempt("spec", [&] { route_some_pairs(generate(text)); });
  attempt("fabric", [&] { read_as_fabric(file); });
  attempt("hccl", [&] { read_as_hccl_pair(file); });
  attempt("plan", [&] { check_plan(file, fabric); });
  attempt("pings", [&] { read_ping_list(file, topology); });
  attempt("measurements", [&] { diagnose(plan, read_measurements(file, plan)); });
  attempt("counters", [&] { read_counters(file, topology); });
  attempt("flows", [&] { read_flow_file(file, topology, topology.endpoints()); });
  attempt("matrix", [&] { read_matrix_file(file, 2); });
  attempt("lldp", [&] { read_lldp_dump(file, "host"); });
  attempt("diagnosis", [&] { read_diagnosis(JsonValue::parse(file)); });
  attempt("truth", [&] { read_truth(JsonValue::parse(file)); });
  attempt("scenario", [&] {
    read_scenario(JsonValue::parse(file).with("/fabric", std::string("\"") + reader_spec + "\""));
  });
  return accepted;
}

}  // namespace fabricscope
