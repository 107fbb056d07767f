#include "topologies/import/hccl/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/basics/text.h"
#include "topologies/import/hccl/graph_builder.h"
#include "topologies/import/hccl/wiring.h"

namespace fabricscope::hccl {
namespace {

/// With no rank table, only the edge itself can say.
std::uint32_t layer_alone(const Edge& edge) {
  for (std::uint32_t layer = 0; layer <= max_layer; ++layer)
    if (edge.stated_layers[layer]) return layer;
  return 0;
}

EdgesByPeer edges_by_peer(const Server& server) {
  // Four times a full mesh. It bounds the work and the links of one server.
  constexpr std::size_t max_edges_per_peer = 256;
  EdgesByPeer edges;
  for (const Edge& edge : server.edges) {
    for (const auto local_id : {std::optional(edge.local_a), edge.local_b}) {
      if (!local_id) continue;
      if (edges[*local_id].size() == max_edges_per_peer)
        throw InputError(fmt::format("{}: local_id {} is beyond the limit of {} edges a peer",
                                     server.place(edge), *local_id, max_edges_per_peer));
      edges[*local_id].push_back(&edge);
    }
  }
  return edges;
}

/// The peer of the topology file whose edges a rank takes.
std::uint32_t seat_of(const RankTable& table, const Rank& rank, const Server& server,
                      Warnings& warnings) {
  if (server.has_peer(rank.local_id)) return rank.local_id;
  const std::uint32_t seat = rank.replaced_local_id.value_or(rank.local_id);
  if (!server.has_peer(seat)) {
    const std::string message = fmt::format(
        "{}: local_id {} is not in the peer_list of {}, so the rank has no link; is that its "
        "server's topology file?",
        table.place(rank), seat, server.file_name);
    // HCCL lets this pass on layer 0 only.
    for (const Level& level : rank.levels)
      if (level.layer > 0 && !level.addresses.empty()) throw InputError(message);
    warnings.add("no peer", message);
    return seat;
  }
  warnings.add("no spare",
               fmt::format("{}: HCCL would refuse this spare NPU or leave it unlinked, "
                           "since {} has no local_id 64; it takes the edges of local_id {}",
                           table.place(rank), server.file_name, seat));
  return seat;
}

/// One entry for each layer-0 instance, in the order of their first ranks.
std::vector<Seats> seat_ranks(const RankTable& table, const Server& server, Warnings& warnings) {
  std::vector<Seats> sites;
  std::map<std::string, std::size_t> site_of_server;
  for (const Rank& rank : table.ranks) {
    if (rank.level(0) == nullptr)
      throw InputError(table.place(rank) +
                       ": level_list has no net_layer 0, so the rank's server is unknown; add it");
    const std::uint32_t local_id = seat_of(table, rank, server, warnings);
    const auto [entry, is_new] = site_of_server.try_emplace(rank.server(), sites.size());
    if (is_new) sites.emplace_back();
    const Rank*& seated = sites[entry->second][local_id];
    if (seated != nullptr)
      throw InputError(fmt::format(
          "{}: ranks {} and {} both have local_id {} in instance {}; change one of the two",
          table.place(rank), seated->id, rank.id, local_id, quote(rank.server())));
    seated = &rank;
  }
  return sites;
}

/// Fabrics are named in this order: those between servers first.
void number_planes(const RankTable& table, GraphBuilder& builder) {
  for (const bool in_server : {false, true})
    for (const Rank& rank : table.ranks)
      for (const Level& level : rank.levels)
        if ((level.layer == 0) == in_server) builder.number_planes(level);
}

}  // namespace

Topology server_graph(const Server& server) {
  std::bitset<max_layer + 1> layers(1);
  for (const Edge& edge : server.edges) layers.set(layer_alone(edge));
  Rank peer;
  for (std::uint32_t layer = 0; layer <= max_layer; ++layer)
    if (layers[layer]) peer.levels.push_back({.layer = layer, .type = NetType::topo_file});

  GraphBuilder builder(server);
  std::array<NodeId, spare_local_id + 1> nodes{};
  for (NodeId node = 0; node < server.local_ids.size(); ++node) {
    peer.id = peer.local_id = server.local_ids[node];
    peer.device_id = std::to_string(peer.local_id);
    builder.add_peer(peer);
    nodes[peer.local_id] = node;
  }
  for (const Edge& edge : server.edges) {
    Wire wire{&edge, layer_alone(edge), {nodes[edge.local_a], edge.a_ports}};
    if (edge.local_b) {
      wire.b = PeerEnd{nodes[*edge.local_b], edge.b_ports};
      builder.add_direct_link(wire);
    } else {
      // Where the file has no layers, only protocols tell its networks apart.
      builder.add_fabric_link(wire, {wire.layer, "", std::to_string(edge.topo_instance)},
                              edge.stated_layers.any() ? "" : join(edge.protocols, ","));
    }
  }
  Warnings warnings;
  Topology topology = builder.finish(server.file_name, warnings);
  warnings.log();
  return topology;
}

Topology cluster_graph(const RankTable& table, const Server& server,
                       const std::string& table_name) {
  const EdgesByPeer edges = edges_by_peer(server);
  Warnings warnings;
  const std::vector<Seats> sites = seat_ranks(table, server, warnings);
  GraphBuilder builder(server);
  std::size_t address_count = 0;
  for (const Rank& rank : table.ranks) {
    builder.add_peer(rank);
    for (const Level& level : rank.levels) address_count += level.addresses.size();
  }
  // An address seldom gives more than one link.
  builder.reserve_links(std::min<std::size_t>(address_count, max_link_count));
  number_planes(table, builder);
  for (const Seats& seats : sites) {
    for (const Wire& wire : wire_site({table, server, edges, seats, warnings})) {
      if (wire.b)
        builder.add_direct_link(wire);
      else
        builder.add_fabric_link(wire,
                                {wire.layer, table.ranks[wire.a.node].level(wire.layer)->instance,
                                 wire.a.address->plane});
    }
  }
  Topology topology = builder.finish(table_name, warnings);
  if (topology.link_count() == 0 && table.ranks.size() > 1)
    warnings.add("no links",
                 fmt::format("{}: there are no links; is {} the topology file of these servers?",
                             table_name, server.file_name));
  warnings.log();
  return topology;
}

}  // namespace fabricscope::hccl
