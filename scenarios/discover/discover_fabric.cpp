#include "scenarios/discover/discover_fabric.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/discovery/lldp/lldp.h"
#include "analysis/discovery/matching/expected.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/progress.h"
#include "model/basics/text.h"
#include "scenarios/discover/recognition.h"
#include "sim/backend/sim_backend.h"
#include "topologies/routing/make_fabric.h"

namespace fabricscope {
namespace {

/// How many of the traced paths a fabric's routes do not allow.
std::uint64_t unroutable_count(const Fabric& fabric, std::span<const TracedPath> paths) {
  std::vector<ArcId> arcs;
  const auto is_unroutable = [&](const TracedPath& path) {
    Place at = path.nodes.front();
    for (const NodeId next : std::span(path.nodes).subspan(1)) {
      fabric.paths->next_arcs(at, path.nodes.back(), path.plane, arcs);
      const auto way = std::find_if(arcs.begin(), arcs.end(),
                                    [&](ArcId arc) { return fabric.topology->head(arc) == next; });
      if (way == arcs.end()) return true;
      at = fabric.place_after(*way);
    }
    return false;
  };
  return static_cast<std::uint64_t>(std::ranges::count_if(paths, is_unroutable));
}

std::optional<Fabric> fabric_that_explains(const Topology& topology,
                                           std::span<const TracedPath> paths) {
  try {
    Fabric fabric = make_fabric(topology);
    if (unroutable_count(fabric, paths) == 0) return fabric;
  } catch (const InputError& error) {
    log_debug(fmt::format("this routing does not fit the discovered fabric: {}", error.what()));
  }
  return std::nullopt;
}

/// Prefers the expected fabric's routing, then the recognised family's, then shortest paths.
Fabric routed_fabric(Discovery& result) {
  const TopologyData& data = result.topology.data();
  const bool is_described =
      data.family.kind != Family().kind || data.routing.kind != Routing().kind;
  if (is_described)
    if (auto fabric = fabric_that_explains(result.topology, result.paths)) return *fabric;
  if (const auto recognised = recognise_family(result.topology, result.paths))
    if (auto fabric = fabric_that_explains(*recognised, result.paths)) return *fabric;

  TopologyData plain = data;
  if (is_described) {
    plain.routing = {};
    plain.family = {};
  }
  Fabric fabric = make_fabric(Topology(std::move(plain)));
  if (const std::uint64_t count = unroutable_count(fabric, result.paths); count > 0)
    result.warnings.push_back(fmt::format(
        "{} of {} sampled paths are not shortest paths, which plans for this file assume; give "
        "the fabric with its routing as --expect",
        count, result.paths.size()));
  return fabric;
}

void warn_of_bundles(const Topology& topology, std::vector<std::string>& warnings) {
  std::map<std::string_view, std::uint64_t> sizes;
  for (const Link& link : topology.data().links)
    if (!link.bundle.empty()) ++sizes[link.bundle];
  std::uint64_t lone_count = 0;
  std::uint64_t member_count = 0;
  for (const auto& [name, size] : sizes) (size == 1 ? lone_count : member_count) += size;
  if (lone_count > 0)
    warnings.push_back(fmt::format(
        "{} between switches that answer from one address may each be several cables, and count "
        "as unverified; --expect or --lldp tells how many",
        count_of(lone_count, "link")));
  if (member_count > 0)
    warnings.push_back(fmt::format("traces cannot tell {} apart, which count as unverified",
                                   count_of(member_count, "parallel cable")));
}

}  // namespace

DiscoveredFabric survey_fabric(ProbeBackend& backend, const DiscoveryOptions& options,
                               const CablingRecords& records) {
  Discovery found = discover(backend, options);
  const Progress progress("matching the wiring");
  DiscoveredFabric result{.trace_count = found.trace_count, .complete = found.complete};
  if (records.expected)
    result.differences = match_expected(found, *records.expected, records.lldp);
  else if (records.lldp)
    apply_lldp(found, *records.lldp);
  result.fabric = routed_fabric(found);
  result.warnings = std::move(found.warnings);
  warn_of_bundles(*result.fabric.topology, result.warnings);
  for (const std::string& warning : result.warnings) log_warning(warning);
  return result;
}

DiscoveredFabric survey_simulated(const Fabric& fabric, SimOptions simulation,
                                  const DiscoveryOptions& options, const CablingRecords& records) {
  simulation.seed = options.seed;
  simulation.tracing.traces_layer_2 = !fabric.paths->can_be_traced();
  SimBackend backend(fabric, simulation);
  DiscoveredFabric result = survey_fabric(backend, options, records);
  if (simulation.tracing.traces_layer_2)
    log_warning(result.warnings.emplace_back(
        "this fabric forwards at layer 2, so the real one answers no trace and cannot be "
        "discovered; the simulation lets it answer"));
  return result;
}

}  // namespace fabricscope
