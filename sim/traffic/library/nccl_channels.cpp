#include "sim/traffic/library/nccl_channels.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "sim/traffic/patterns/collectives.h"

namespace fabricscope::nccl {
namespace {

using collectives::whole_bytes;

std::size_t channel_count_of(const ServerRanks& servers, const ServerMap& map) {
  std::size_t count = servers.size() > 1 ? SIZE_MAX : 1;
  for (const auto& server : servers) count = std::min(count, map.nic_heads(server).size());
  return count;
}

/// A server's ranks from one of them on, upwards or downwards.
void append_walk(const std::vector<NodeId>& server, NodeId first, bool is_downward,
                 std::vector<NodeId>& order) {
  const std::size_t count = server.size();
  const std::size_t start = std::ranges::find(server, first) - server.begin();
  for (std::size_t i = 0; i < count; ++i)
    order.push_back(server[(is_downward ? start + count - i : start + i) % count]);
}

/// A ring enters each server on the rail by which it left the last. Every other server is walked
/// backwards, so that the ring keeps to two rails and closes on its first.
std::vector<NodeId> ring_order(const ServerRanks& servers, std::size_t channel,
                               const ServerMap& map) {
  std::vector<NodeId> order;
  for (std::size_t i = 0; i < servers.size(); ++i) {
    const std::vector<NodeId>& server = servers[i];
    const bool is_downward = i % 2 == 1;
    NodeId entry = map.nic_heads(server)[channel];
    if (is_downward && map[order.back()].rail != ServerMap::no_rail)
      for (const NodeId rank : server)
        if (map[rank].rail == map[order.back()].rail) entry = rank;
    append_walk(server, entry, is_downward, order);
  }
  return order;
}

std::vector<Flow> ring_flows(const Operation& operation, std::span<const NodeId> ranks,
                             const ServerMap& map) {
  const ServerRanks servers = map.by_server(ranks);
  const std::size_t channel_count = channel_count_of(servers, map);
  const bool is_broadcast = operation.pattern == Pattern::broadcast;
  const double lap_count = operation.pattern == Pattern::all_reduce ? 2 : 1;
  const double share = is_broadcast ? 1 : lap_count * (1 - 1 / static_cast<double>(ranks.size()));
  const std::uint64_t size_bytes = whole_bytes(static_cast<double>(operation.size_bytes) * share /
                                               static_cast<double>(channel_count));
  std::vector<Flow> flows;
  for (std::size_t channel = 0; channel < channel_count; ++channel)
    for (const Flow& flow : collectives::to_next(ring_order(servers, channel, map), size_bytes))
      if (!is_broadcast || flow.dst != ranks[operation.src.value_or(0)]) flows.push_back(flow);
  return flows;
}

/// A chain in each server, and two binary trees between the ranks on one rail. Data goes up and
/// comes down again.
std::vector<Flow> tree_flows(const Operation& operation, std::span<const NodeId> ranks,
                             const ServerMap& map) {
  const ServerRanks servers = map.by_server(ranks);
  const std::size_t channel_count = channel_count_of(servers, map);
  const double bytes =
      static_cast<double>(operation.size_bytes) / static_cast<double>(channel_count);
  std::vector<Flow> flows;
  const auto add_up_and_down = [&](const Flow& edge, double edge_bytes) {
    flows.push_back({edge.src, edge.dst, whole_bytes(edge_bytes)});
    flows.push_back({edge.dst, edge.src, whole_bytes(edge_bytes), 0, first_source_port + 1});
  };
  for (std::size_t channel = 0; channel < channel_count; ++channel) {
    std::vector<NodeId> heads;
    for (const auto& server : servers) {
      std::vector<NodeId> chain;
      append_walk(server, heads.emplace_back(map.nic_heads(server)[channel]), false, chain);
      for (std::size_t i = 1; i < chain.size(); ++i)
        add_up_and_down({chain[i - 1], chain[i]}, bytes);
    }
    for (const Flow& edge : collectives::double_tree_edges(heads)) add_up_and_down(edge, bytes / 2);
  }
  return flows;
}

}  // namespace

Shape shape_of(const ServerRanks& servers, const ServerMap& map) {
  Shape shape{.server_count = static_cast<double>(servers.size()),
              .nic_count = static_cast<double>(channel_count_of(servers, map))};
  const auto lower = [](double& least, double rate) {
    if (rate > 0 && (least == 0 || rate < least)) least = rate;
  };
  for (const auto& server : servers) {
    for (const NodeId rank : server) {
      ++shape.rank_count;
      if (servers.size() > 1) lower(shape.nic_rate, map[rank].nic_rate);
      if (server.size() > 1) lower(shape.local_rate, map[rank].local_rate);
    }
  }
  return shape;
}

std::vector<Flow> connections_of(const Operation& operation, std::span<const NodeId> ranks,
                                 const ServerMap& map, const Topology& topology, bool has_pxn) {
  if (ranks.size() < 2) return {};
  std::vector<Flow> flows;
  if (!is_collective(operation.pattern))
    flows = std::move(schedule_of(operation, ranks, topology).steps.front());
  else
    flows =
        is_tree(operation) ? tree_flows(operation, ranks, map) : ring_flows(operation, ranks, map);
  if (map.by_server(ranks).size() == ranks.size()) return flows;
  // Without relays to use, this only merges the channels' flows.
  return map.along_rails(flows, has_pxn ? ranks : ranks.first(0));
}

Demand demand_of(std::span<const Flow> connections, const ServerMap& map) {
  struct Port {
    double nic_out = 0, nic_in = 0, local_out = 0, local_in = 0, peer_count = 0;
  };
  std::vector<Port> ports;
  Demand demand;
  for (const Flow& flow : connections) {
    ports.resize(std::max<std::size_t>(ports.size(), std::max(flow.src, flow.dst) + 1));
    const auto bytes = static_cast<double>(flow.size_bytes);
    if (map.is_local(flow)) {
      demand.local_bytes = std::max({demand.local_bytes, ports[flow.src].local_out += bytes,
                                     ports[flow.dst].local_in += bytes});
      continue;
    }
    demand.nic_bytes = std::max({demand.nic_bytes, ports[map[flow.src].nic].nic_out += bytes,
                                 ports[map[flow.dst].nic].nic_in += bytes});
    demand.peer_count = std::max(demand.peer_count, ++ports[flow.dst].peer_count);
  }
  return demand;
}

}  // namespace fabricscope::nccl
