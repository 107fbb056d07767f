#include "scenarios/compare/limit.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"
#include "model/graph/link_roles.h"
#include "sim/traffic/library/scheduler.h"
#include "sim/world/resources.h"
#include "topologies/metrics/metrics.h"

namespace fabricscope {
namespace {

/// A smaller factor is not worth a name.
constexpr double least_limiting_factor = 1.05;

/// The time that an endpoint's ports need for all that leaves its server, on average.
double own_port_ns(const Topology& topology, std::uint64_t pair_bytes) {
  const ServerMap map(topology);
  const auto count = static_cast<double>(topology.endpoints().size());
  double remote_count = count;
  for (const auto& server : map.by_server(topology.endpoints()))
    remote_count -= static_cast<double>(server.size() * server.size()) / count;
  return remote_count * static_cast<double>(topology.physics().wire_bytes(pair_bytes)) * 8 /
         mean_injection_gbps(topology);
}

double mean_busy_ns(const Topology& topology, const ResourceTally& busy_ns, std::string_view role) {
  double total = 0;
  double count = 0;
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc) {
    if (topology.link(link_of(arc)).role != role) continue;
    total += busy_ns[arc];
    ++count;
  }
  return total / count;
}

std::string_view idle_cause(const Study& study) {
  if (study.network.model == ModelKind::frame) return "latency, pauses or rate control";
  return study.library.nccl ? "latency or the hosts" : "latency";
}

std::string limit_words(const Fabric& fabric, const Study& study, const ResourceLoad& load,
                        double time_ns) {
  const Topology& topology = *fabric.topology;
  const FabricResources resources(fabric);
  const auto [resource, busiest_ns] = resources.busiest(load);
  const Link& link = topology.link(link_of(resources.arc_of(resource)));
  const double own_ns = own_port_ns(topology, study.all_to_all_bytes);
  const double mean_ns = mean_busy_ns(topology, resources.busy_ns(load), link.role);
  const double waiting = time_ns / busiest_ns;
  const double capacity = own_ns > 0 ? mean_ns / own_ns : 0;
  const double imbalance = busiest_ns / std::max(mean_ns, own_ns);
  const double largest = std::max({waiting, capacity, imbalance});
  const bool is_notable = largest >= least_limiting_factor;
  const std::string links = link.role.empty() ? "links" : quote(link.role) + " links";

  if (is_notable && largest == waiting)
    return fmt::format("{}: no link is busy for more than {} of the time", idle_cause(study),
                       format_percent(1 / waiting));
  if (resources.is_inner(resource))
    return fmt::format("{}, a link inside a node", resources.port_name(resource));
  if (is_scale_up(link)) return "the scale-up network";
  if (!is_notable) return "the endpoints' own ports";
  if (const std::string port = resources.port_name(resource); !port.empty())
    return port + ", a shared port";
  if (largest == capacity)
    return fmt::format("the capacity of the {}, whose mean load is {:.2f} times an endpoint's own",
                       links, capacity);
  return fmt::format("uneven load{}: {} is {:.2f} times as busy as the mean of the {}",
                     hashes_flows(fabric) ? " of hashed flows" : "", link.name,
                     busiest_ns / mean_ns, links);
}

}  // namespace

std::string all_to_all_limit(const Fabric& fabric, const Study& study,
                             const ResourceTally& wire_bytes, double time_ns) {
  return "all-to-all is limited by " + limit_words(fabric, study, {wire_bytes, {}}, time_ns);
}

std::string workload_limit(const TrafficReport& report) {
  const std::vector<PhaseRow>& phases = report.result.phases;
  const auto longest = std::ranges::max_element(phases, {}, &PhaseRow::time);
  if (longest == phases.end() || longest->time == Duration::zero()) return "";
  std::string words =
      "the workload communicates longest in " + quote(report.program.phases[longest->phase].name);
  if (const std::optional<ArcId> arc = longest->bottleneck)
    words += ", whose busiest link is " + report.topology.link(link_of(*arc)).name;
  return words;
}

}  // namespace fabricscope
