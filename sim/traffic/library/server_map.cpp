#include "sim/traffic/library/server_map.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "model/graph/link_roles.h"
#include "sim/flow/routes/planes.h"
#include "sim/traffic/library/library.h"

namespace fabricscope {

ServerMap::ServerMap(const Topology& topology) : seats_(topology.node_count()) {
  const sharing::PlaneRanking planes(topology);
  const Physics& physics = topology.physics();
  const double payload_per_gbps =
      physics.mtu_bytes / static_cast<double>(physics.wire_bytes(physics.mtu_bytes)) / 8;
  // SimAI's files give NVLink at the rate that NCCL reaches, such as 2,880 Gb/s for an H100.
  const bool states_reached_rate = topology.data().family.parameters.contains("gpu_type");
  std::map<std::pair<NodeId, std::string_view>, NodeId> port_owners;
  std::vector<std::uint32_t> nic_counts(topology.node_count());
  std::vector<NodeId> first_switches(topology.node_count());
  for (const NodeId endpoint : topology.endpoints()) {
    Seat& seat = seats_[endpoint];
    const auto server = planes.server_of(endpoint);
    seat.server = server.empty() ? endpoint : server.front();
    seat.nic = endpoint;
    std::optional<ArcId> uplink;
    for (const ArcId arc : topology.arcs_from(endpoint)) {
      const Link& link = topology.link(link_of(arc));
      (is_scale_up(link) ? seat.local_rate : seat.nic_rate) += link.rate_gbps * payload_per_gbps;
      if (!uplink && !is_scale_up(link)) uplink = arc;
    }
    if (states_reached_rate) seat.local_rate /= nvlink_efficiency;
    if (!uplink) continue;

    const NodeId leaf = topology.head(*uplink);
    if (const std::string& port = topology.head_port(*uplink); !port.empty() && !server.empty())
      seat.nic = port_owners.try_emplace({leaf, port}, endpoint).first->second;
    seat.rail = seat.nic == endpoint ? nic_counts[seat.server]++ : seats_[seat.nic].rail;
    if (seat.rail == 0) first_switches[seat.server] = leaf;
    has_rails_ = has_rails_ || leaf != first_switches[seat.server];
  }
}

ServerRanks ServerMap::by_server(std::span<const NodeId> ranks) const {
  std::unordered_map<NodeId, std::size_t> numbers;
  ServerRanks servers;
  for (const NodeId rank : ranks) {
    const auto [place, is_new] = numbers.try_emplace(seats_[rank].server, servers.size());
    if (is_new) servers.emplace_back();
    servers[place->second].push_back(rank);
  }
  for (auto& server : servers) std::ranges::sort(server);
  return servers;
}

std::vector<NodeId> ServerMap::nic_heads(std::span<const NodeId> local_ranks) const {
  std::vector<NodeId> heads;
  for (const NodeId rank : local_ranks) {
    const auto shares_nic = [&](NodeId head) { return seats_[head].nic == seats_[rank].nic; };
    if (seats_[rank].rail != no_rail && std::ranges::none_of(heads, shares_nic))
      heads.push_back(rank);
  }
  if (heads.empty()) heads.push_back(local_ranks.front());
  return heads;
}

std::vector<Flow> ServerMap::along_rails(std::span<const Flow> flows,
                                         std::span<const NodeId> ranks) const {
  const auto key_of = [](std::uint64_t high, std::uint64_t low) { return high << 32 | low; };
  std::unordered_map<std::uint64_t, NodeId> relays;
  for (const NodeId rank : ranks)
    relays.try_emplace(key_of(seats_[rank].server, seats_[rank].rail), rank);

  std::vector<Flow> merged;
  std::unordered_map<std::uint64_t, std::size_t> places;
  const auto add = [&](NodeId src, NodeId dst, std::uint64_t size_bytes, SourcePort sport) {
    static_assert(max_node_count <= 1 << 24);
    const std::uint64_t key = (std::uint64_t{sport} << 24 | src) << 24 | dst;
    const auto [place, is_new] = places.try_emplace(key, merged.size());
    if (is_new) merged.push_back({src, dst, 0, 0, sport});
    merged[place->second].size_bytes += size_bytes;
  };
  for (const Flow& flow : flows) {
    NodeId sender = flow.src;
    const std::uint32_t rail = seats_[flow.dst].rail;
    if (!is_local(flow) && rail != no_rail && seats_[sender].rail != rail)
      if (const auto relay = relays.find(key_of(seats_[sender].server, rail));
          relay != relays.end())
        sender = relay->second;
    if (sender != flow.src) add(flow.src, sender, flow.size_bytes, first_source_port);
    add(sender, flow.dst, flow.size_bytes, is_local(flow) ? first_source_port : flow.sport);
  }
  return merged;
}

}  // namespace fabricscope
