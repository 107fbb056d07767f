#include "topologies/import/hccl/graph_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/graph/ports.h"

namespace fabricscope::hccl {
namespace {

/// Assumed: the files state no rates.
constexpr double port_rate_gbps = 400;

void warn_of_unequal_groups(const Topology& topology, const std::string& file_name) {
  constexpr int max_warnings = 10;
  int warning_count = 0;
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    const auto arcs = topology.arcs_from(node);
    if (topology.is_endpoint(node) || arcs.empty()) continue;
    const auto other = std::find_if(arcs.begin(), arcs.end(), [&](ArcId arc) {
      return topology.plane(arc) != topology.plane(arcs.front());
    });
    if (other == arcs.end()) continue;
    const auto describe = [&](ArcId arc) {
      return fmt::format("{} with {} ({})", topology.node(topology.head(arc)).name,
                         count_of(tail_ports(topology, opposite(arc)).size(), "port"),
                         topology.head_port(arc));
    };
    log_warning(fmt::format("{}: {} gives no path between port groups of unequal size: {} and {}",
                            file_name, topology.node(node).name, describe(arcs.front()),
                            describe(*other)));
    if (++warning_count == max_warnings) return;
  }
}

}  // namespace

NodeId GraphBuilder::add_peer(std::uint32_t rank, const std::string& server, std::string device) {
  data_.nodes.push_back({.name = fmt::format("rank{}", rank),
                         .server = server,
                         .device = std::move(device),
                         .domain = server,
                         .attributes = {{"hccl_node_id", std::to_string(rank)}}});
  return static_cast<NodeId>(data_.nodes.size() - 1);
}

NodeId GraphBuilder::fabric(const FabricKey& key) {
  const std::uint64_t id = fabrics_.size();
  const auto [entry, is_new] = fabrics_.try_emplace(key, data_.nodes.size());
  if (is_new)
    data_.nodes.push_back({.name = fmt::format("fabric{}", id),
                           .kind = NodeKind::switch_node,
                           .layer = static_cast<int>(key.layer) + 1,
                           .domain = key.instance,
                           .attributes = {{"hccl_node_id", std::to_string(1ULL << 32 | id)},
                                          {"net_layer", std::to_string(key.layer)},
                                          {"plane_id", key.plane}}});
  return entry->second;
}

void GraphBuilder::add_direct_link(const Edge& edge, const PeerEnd& a, const PeerEnd& b) {
  Link& link = add_link(edge, a, b.node, "direct");
  link.b_port = join(b.ports, ",");
  link.b_address = b.address;
  link.rate_gbps = std::min(link.rate_gbps, port_rate_gbps * static_cast<double>(b.ports.size()));
}

void GraphBuilder::add_fabric_link(const Edge& edge, const PeerEnd& peer, const FabricKey& key) {
  add_link(edge, peer, fabric(key), fmt::format("{} {}", peer.ports.size(), key.plane));
}

Link& GraphBuilder::add_link(const Edge& edge, const PeerEnd& a, NodeId b,
                             const std::string& plane) {
  if (data_.links.size() == max_link_count)
    throw InputError(
        fmt::format("the HCCL files describe more than the limit of {} links", max_link_count));
  const bool is_direct = edge.local_b.has_value();
  return data_.links.emplace_back(
      Link{.a = a.node,
           .b = b,
           .rate_gbps = port_rate_gbps * static_cast<double>(a.ports.size()),
           .a_port = join(a.ports, ","),
           .a_address = a.address,
           .role = fmt::format("layer{}-{}", edge.layer, is_direct ? "direct" : "fabric"),
           .plane = planes_.try_emplace({edge.layer, plane}, planes_.size()).first->second,
           .attributes = {{"link_type", is_direct ? "PEER2PEER" : "PEER2NET"},
                          {"net_layer", std::to_string(edge.layer)},
                          {"protocols", edge.protocols},
                          {"position", edge.position},
                          {"topo_type", edge.topo_type},
                          {"hop_count", is_direct ? "1" : "2"}}});
}

Topology GraphBuilder::finish(const std::string& file_name) {
  Topology topology(std::move(data_));
  warn_of_unequal_groups(topology, file_name);
  return topology;
}

}  // namespace fabricscope::hccl
