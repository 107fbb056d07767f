#include "topologies/metrics/tree_load.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/basics/random.h"
#include "model/graph/link_roles.h"
#include "model/graph/ports.h"

namespace fabricscope::metrics {
namespace {

/// Tiers by distance from the nearest endpoint.
struct Tiers {
  std::vector<NodeId> bottom_up;
  std::vector<std::vector<ArcId>> arcs_up;
  std::vector<double> up_gbps;
};

std::optional<Tiers> find_tiers(const Topology& topology) {
  Tiers tiers{{topology.endpoints().begin(), topology.endpoints().end()},
              std::vector<std::vector<ArcId>>(topology.node_count()),
              std::vector<double>(topology.node_count())};
  std::vector<int> tier_of(topology.node_count(), -1);
  for (const NodeId endpoint : tiers.bottom_up) tier_of[endpoint] = 0;
  for (std::size_t next = 0; next < tiers.bottom_up.size(); ++next) {
    const NodeId at = tiers.bottom_up[next];
    for (const ArcId arc : topology.arcs_from(at)) {
      const Link& link = topology.link(link_of(arc));
      if (is_scale_up(link)) continue;
      const NodeId head = topology.head(arc);
      if (tier_of[head] < 0) {
        tier_of[head] = tier_of[at] + 1;
        tiers.bottom_up.push_back(head);
      }
      if (tier_of[head] == tier_of[at]) return std::nullopt;
      if (tier_of[head] < tier_of[at]) continue;
      tiers.arcs_up[at].push_back(arc);
      tiers.up_gbps[at] += own_rate_gbps(topology, arc);
    }
  }
  return tiers;
}

/// Gives each top switch a random number, and compares the means that the endpoints see.
bool spread_alike(const Topology& topology, const Tiers& tiers) {
  std::vector<double> mean(topology.node_count());
  for (auto at = tiers.bottom_up.rbegin(); at != tiers.bottom_up.rend(); ++at) {
    if (tiers.arcs_up[*at].empty()) mean[*at] = Random(*at).uniform();
    for (const ArcId arc : tiers.arcs_up[*at])
      mean[*at] += mean[topology.head(arc)] * own_rate_gbps(topology, arc) / tiers.up_gbps[*at];
  }
  const auto endpoints = topology.endpoints();
  return std::all_of(endpoints.begin(), endpoints.end(), [&](NodeId endpoint) {
    return std::abs(mean[endpoint] - mean[endpoints.front()]) < 1e-12;
  });
}

}  // namespace

double own_rate_gbps(const Topology& topology, ArcId arc) {
  const double rate_gbps = topology.link(link_of(arc)).rate_gbps;
  if (!topology.is_endpoint(topology.tail(arc)) || !topology.head_port(opposite(arc)).empty())
    return rate_gbps;
  return rate_gbps / static_cast<double>(1 + links_sharing_ports(topology, link_of(arc)).size());
}

std::optional<TreeLoad> load_tree(const Topology& topology) {
  const auto tiers = find_tiers(topology);
  if (!tiers) return std::nullopt;
  TreeLoad result;
  double slowest_gbps = std::numeric_limits<double>::infinity();
  std::vector<double> offered_gbps(topology.node_count());
  for (const NodeId at : tiers->bottom_up) {
    if (topology.is_endpoint(at)) slowest_gbps = std::min(slowest_gbps, tiers->up_gbps[at]);
    if (tiers->arcs_up[at].empty()) continue;
    const double load = topology.is_endpoint(at) ? 1 : offered_gbps[at] / tiers->up_gbps[at];
    if (!topology.is_endpoint(at))
      result.switch_link_load = std::max(result.switch_link_load, load);
    for (const ArcId arc : tiers->arcs_up[at])
      offered_gbps[topology.head(arc)] += load * own_rate_gbps(topology, arc);
  }
  if (spread_alike(topology, *tiers))
    result.permutation_gbps = slowest_gbps / std::max(result.switch_link_load, 1.0);
  return result;
}

}  // namespace fabricscope::metrics
