#include "topologies/export/simai.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/graph/link_roles.h"

namespace fabricscope {
namespace {

std::ptrdiff_t endpoints_in_first_server(const Topology& topology) {
  const auto endpoints = topology.endpoints();
  if (endpoints.empty() || topology.node(endpoints.front()).server.empty()) return 1;
  return std::count_if(endpoints.begin(), endpoints.end(), [&](NodeId id) {
    return topology.node(id).server == topology.node(endpoints.front()).server;
  });
}

void warn_of_lost_routing(const Topology& topology) {
  const auto endpoints = topology.endpoints();
  std::set<PlaneId> planes;
  for (const Link& link : topology.data().links)
    if (!is_scale_up(link)) planes.insert(link.plane);
  if (std::any_of(endpoints.begin(), endpoints.end(),
                  [&](NodeId id) { return topology.forwards(id); }))
    log_warning(
        "SimAI's endpoints do not forward, so it will not route this fabric; use --format json to "
        "keep the paths");
  else if (planes.size() > 1 || topology.data().routing.kind != Routing().kind)
    log_warning("SimAI text holds no planes or routing rules; use --format json to keep the paths");
}

}  // namespace

std::string simai_text(const Topology& topology) {
  warn_of_lost_routing(topology);
  std::vector<NodeId> order(topology.endpoints().begin(), topology.endpoints().end());
  std::vector<NodeId> other_switches;
  for (NodeId id = 0; id < topology.node_count(); ++id) {
    if (topology.is_endpoint(id)) continue;
    const auto arcs = topology.arcs_from(id);
    const bool is_in_server = !arcs.empty() && is_scale_up(topology.link(link_of(arcs.front())));
    (is_in_server ? order : other_switches).push_back(id);
  }
  order.insert(order.end(), other_switches.begin(), other_switches.end());
  std::vector<std::size_t> numbers(order.size());
  std::vector<std::string> switch_numbers;
  for (std::size_t number = 0; number < order.size(); ++number) {
    numbers[order[number]] = number;
    if (!topology.is_endpoint(order[number])) switch_numbers.push_back(std::to_string(number));
  }

  // The header must name a GPU type, on which the network does not depend.
  const Attributes& parameters = topology.data().family.parameters;
  const auto stated = parameters.find("gpu_type");
  const bool has_type = stated != parameters.end() && split_words(stated->second).size() == 1;
  std::string text = fmt::format(
      "{} {} {} {} {} {}\n{}\n", topology.node_count(), endpoints_in_first_server(topology),
      topology.switch_count() - other_switches.size(), other_switches.size(), topology.link_count(),
      has_type ? trim(stated->second) : "H100", join(switch_numbers, " "));
  for (LinkId id = 0; id < topology.link_count(); ++id) {
    const Link& link = topology.link(id);
    text += fmt::format("{} {} {}Gbps {}ns 0\n", numbers[link.a], numbers[link.b], link.rate_gbps,
                        to_ns(topology.latency(id)));
  }
  return text;
}

}  // namespace fabricscope
