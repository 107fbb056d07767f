#include "topologies/import/hccl/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <set>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "topologies/import/hccl/graph_builder.h"

namespace fabricscope::hccl {
namespace {

/// The node, and so the index into the ranks, at each local id of one server.
using Slots = std::array<std::optional<NodeId>, spare_local_id + 1>;

/// An address with the part of an edge's ports that it holds.
struct Attachment {
  PeerEnd end;
  std::string_view plane;
};

class ClusterWiring {
 public:
  ClusterWiring(const std::vector<Rank>& ranks, const Server& server, const std::string& table_name)
      : ranks_(ranks), server_(server), table_name_(table_name) {}

  Topology build() {
    for (const Rank& rank : ranks_)
      place(rank, builder_.add_peer(rank.id, rank.server(), rank.device_id));
    for (const Rank& rank : ranks_)
      for (const Level& level : rank.levels)
        for (const RankAddress& address : level.addresses)
          if (level.layer > 0) builder_.fabric({level.layer, level.instance, address.plane});
    for (const Slots& slots : servers_) {
      made_.clear();
      for (const Edge& edge : server_.edges) {
        if (!slots[edge.local_a]) continue;
        if (!edge.local_b)
          wire_to_fabric(edge, *slots[edge.local_a]);
        else if (slots[*edge.local_b])
          wire_directly(edge, *slots[edge.local_a], *slots[*edge.local_b]);
      }
    }
    if (duplicate_count_ > 0)
      log_warning(
          fmt::format("{}: dropped {}: an address is listed twice, or two edges hold its ports",
                      table_name_, count_of(duplicate_count_, "duplicate link")));
    Topology topology = builder_.finish(table_name_);
    if (topology.link_count() == 0 && ranks_.size() > 1)
      log_warning(fmt::format("{}: no address holds a port of an edge in {}, so there are no links",
                              table_name_, server_.file_name));
    return topology;
  }

 private:
  void place(const Rank& rank, NodeId node) {
    const auto fail = [&](const std::string& cause) {
      throw InputError(fmt::format("{}: rank_list[{}]: {}", table_name_, rank.index, cause));
    };
    if (rank.level(0) == nullptr)
      fail("level_list has no net_layer 0, so the rank's server is unknown");
    // The spare has wiring of its own where the file gives it, and else that of the NPU it
    // replaces.
    const std::uint32_t local_id = server_.has_peer(rank.local_id)
                                       ? rank.local_id
                                       : rank.replaced_local_id.value_or(rank.local_id);
    if (!server_.has_peer(local_id))
      fail(fmt::format("local_id {} is not in the peer_list of {}", local_id, server_.file_name));
    const auto [entry, is_new] = server_index_.try_emplace(rank.server(), servers_.size());
    if (is_new) servers_.emplace_back();
    std::optional<NodeId>& slot = servers_[entry->second][local_id];
    if (slot)
      fail(fmt::format("ranks {} and {} both have local_id {} in instance {}", ranks_[*slot].id,
                       rank.id, local_id, quote(rank.server())));
    slot = node;
  }

  std::vector<Attachment> attachments(NodeId node, std::uint32_t layer, const Ports& ports) const {
    std::vector<Attachment> found;
    const Level* level = ranks_[node].level(layer);
    if (level == nullptr) return found;
    for (const RankAddress& address : level->addresses) {
      Ports held;
      std::set_intersection(address.ports.begin(), address.ports.end(), ports.begin(), ports.end(),
                            std::back_inserter(held));
      if (!held.empty()) found.push_back({{node, std::move(held), address.address}, address.plane});
    }
    return found;
  }

  void wire_to_fabric(const Edge& edge, NodeId node) {
    for (const Attachment& peer : attachments(node, edge.layer, edge.a_ports)) {
      const FabricKey key{
          edge.layer, ranks_[node].level(edge.layer)->instance,
          edge.layer == 0 ? std::to_string(edge.topo_instance) : std::string(peer.plane)};
      if (is_new(edge, peer.end, {.node = builder_.fabric(key)}))
        builder_.add_fabric_link(edge, peer.end, key);
    }
  }

  void wire_directly(const Edge& edge, NodeId first, NodeId second) {
    for (const Attachment& a : attachments(first, edge.layer, edge.a_ports))
      for (const Attachment& b : attachments(second, edge.layer, edge.b_ports))
        if (ranks_[first].level(edge.layer)->instance ==
                ranks_[second].level(edge.layer)->instance &&
            is_new(edge, a.end, b.end))
          builder_.add_direct_link(edge, a.end, b.end);
  }

  bool is_new(const Edge& edge, const PeerEnd& a, const PeerEnd& b) {
    const bool added =
        made_
            .insert(fmt::format("{} {} {} {} {} {} {} {}", edge.layer, edge.protocols, a.node,
                                a.address, join(a.ports, ","), b.node, b.address,
                                join(b.ports, ",")))
            .second;
    if (!added) ++duplicate_count_;
    return added;
  }

  const std::vector<Rank>& ranks_;
  const Server& server_;
  const std::string& table_name_;
  GraphBuilder builder_;
  std::vector<Slots> servers_;
  std::map<std::string, std::size_t> server_index_;
  /// The links of the server being wired.
  std::set<std::string> made_;
  std::size_t duplicate_count_ = 0;
};

}  // namespace

Topology server_graph(const Server& server) {
  GraphBuilder builder;
  Slots slots;
  for (const std::uint32_t local_id : server.local_ids)
    slots[local_id] = builder.add_peer(local_id, "", std::to_string(local_id));
  for (const Edge& edge : server.edges) {
    const PeerEnd a{*slots[edge.local_a], edge.a_ports};
    if (edge.local_b)
      builder.add_direct_link(edge, a, {*slots[*edge.local_b], edge.b_ports});
    else
      builder.add_fabric_link(edge, a, {edge.layer, "", std::to_string(edge.topo_instance)});
  }
  return builder.finish(server.file_name);
}

Topology cluster_graph(const std::vector<Rank>& ranks, const Server& server,
                       const std::string& table_name) {
  return ClusterWiring(ranks, server, table_name).build();
}

}  // namespace fabricscope::hccl
