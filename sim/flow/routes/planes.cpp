#include "sim/flow/routes/planes.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/basics/disjoint_sets.h"
#include "model/graph/link_roles.h"

namespace fabricscope::sharing {

PlaneRanking::PlaneRanking(const Topology& topology)
    : attachments_(topology.node_count()), server_ids_(topology.node_count()), servers_(1) {
  std::map<PlaneId, std::vector<LinkId>> planes;
  for (LinkId link = 0; link < topology.link_count(); ++link)
    planes[topology.link(link).plane].push_back(link);
  for (const auto& [plane, links] : planes) attach(topology, plane, links);

  std::map<std::string_view, std::uint32_t> server_ids;
  for (const NodeId endpoint : topology.endpoints()) {
    std::ranges::sort(attachments_[endpoint], {}, [](const Attachment& to) {
      return std::tuple(to.endpoint_count, -to.rate_gbps, to.plane);
    });
    const std::string& server = topology.node(endpoint).server;
    const auto scales_up = [&](ArcId arc) { return is_scale_up(topology.link(link_of(arc))); };
    if (server.empty() || std::ranges::none_of(topology.arcs_from(endpoint), scales_up)) continue;
    const auto [place, is_new] = server_ids.emplace(server, servers_.size());
    if (is_new) servers_.emplace_back();
    server_ids_[endpoint] = place->second;
    servers_[place->second].push_back(endpoint);
  }
}

void PlaneRanking::attach(const Topology& topology, PlaneId plane, std::span<const LinkId> links) {
  DisjointSets parts(topology.node_count());
  std::vector<double> rates_gbps(topology.node_count());
  for (const LinkId id : links) {
    const Link& link = topology.link(id);
    parts.join(link.a, link.b);
    rates_gbps[link.a] += link.rate_gbps;
    rates_gbps[link.b] += link.rate_gbps;
  }
  const auto has_choice = [&](LinkId id) {
    const Link& link = topology.link(id);
    return rates_gbps[topology.is_endpoint(link.a) ? link.a : link.b] > link.rate_gbps;
  };
  if (std::ranges::all_of(links, [&](LinkId id) { return is_scale_up(topology.link(id)); }) &&
      std::ranges::any_of(links, has_choice))
    striped_.push_back(plane);
  std::vector<std::uint32_t> sizes(topology.node_count());
  for (const NodeId endpoint : topology.endpoints()) ++sizes[parts.find(endpoint)];
  for (const NodeId endpoint : topology.endpoints()) {
    const NodeId part = parts.find(endpoint);
    if (rates_gbps[endpoint] > 0)
      attachments_[endpoint].push_back({plane, part, sizes[part], rates_gbps[endpoint]});
  }
}

bool PlaneRanking::reaches(const Attachment& from, NodeId endpoint) const {
  return std::ranges::any_of(attachments_[endpoint], [&](const Attachment& to) {
    return to.plane == from.plane && to.part == from.part;
  });
}

}  // namespace fabricscope::sharing
