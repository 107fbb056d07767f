#include "topologies/import/hccl/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope::hccl {
namespace {

constexpr std::array<std::string_view, 2> link_types{"PEER2PEER", "PEER2NET"};
constexpr std::array<std::string_view, 2> positions{"DEVICE", "HOST"};
constexpr std::array<std::string_view, 2> topo_types{"CLOS", "1DMESH"};
constexpr std::array<std::string_view, 10> protocols{"UB_CTP", "UB_TP", "ROCE", "HCCS",   "TCP",
                                                     "UB_MEM", "PCIE",  "UBOE", "UB_RTP", "UBG"};

class EdgeReader {
 public:
  explicit EdgeReader(const Server& server) : server_(server) {}

  Edge read(const JsonValue& json) {
    Edge edge{.layer = json.at("net_layer").count(0, max_layer),
              .local_a = peer(json.at("local_a")),
              .a_ports = ports(json.at("local_a_ports")),
              .position = label(json.find("position"), positions),
              .topo_type = label(json.find("topo_type"), topo_types)};
    if (const auto instance = json.find("topo_instance_id")) edge.topo_instance = instance->count();
    if (json.at("link_type").choice(link_types) == 0) {
      edge.local_b = peer(json.at("local_b"));
      edge.b_ports = ports(json.at("local_b_ports"));
      if (edge.local_b == edge.local_a) json.fail("the edge joins a peer to itself");
    }
    std::vector<std::string> names;
    if (const auto list = json.find("protocols"))
      for (const JsonValue& item : list->items()) names.push_back(label(item, protocols));
    std::sort(names.begin(), names.end());
    edge.protocols = join(names, ",");
    return edge;
  }

 private:
  std::uint32_t peer(const JsonValue& json) const {
    const std::uint32_t local_id = json.count(0, spare_local_id);
    if (!server_.has_peer(local_id))
      json.fail(fmt::format("peer_list has no local_id {}", local_id));
    return local_id;
  }

  static Ports ports(const JsonValue& json) {
    Ports names = read_ports(json);
    if (names.empty()) json.fail("an edge needs at least one port");
    return names;
  }

  /// A word that does not shape the graph, so an unknown one is kept. The first is the default.
  std::string label(const std::optional<JsonValue>& json, std::span<const std::string_view> known) {
    if (!json || json->string().empty()) return std::string(known.front());
    for (const std::string_view word : known)
      if (to_lower(word) == to_lower(json->string())) return std::string(word);
    if (unknown_.size() < 10 && unknown_.insert(json->string()).second)
      log_warning(fmt::format("{}: HCCL would refuse {}; it is kept as it is", json->place(),
                              quote(json->string())));
    return json->string();
  }

  const Server& server_;
  std::set<std::string> unknown_;
};

/// Equal for edges that describe the same link, from whichever end.
std::string identity(const Edge& edge) {
  const std::string a = fmt::format("{} {}", edge.local_a, join(edge.a_ports, ","));
  const std::string b = edge.local_b ? fmt::format("{} {}", *edge.local_b, join(edge.b_ports, ","))
                                     : fmt::format("net {}", edge.topo_instance);
  return fmt::format("{}\n{}\n{}\n{}", edge.layer, edge.protocols, std::min(a, b), std::max(a, b));
}

}  // namespace

bool Server::has_peer(std::uint32_t local_id) const {
  return std::binary_search(local_ids.begin(), local_ids.end(), local_id);
}

Server read_server(const JsonValue& json) {
  Server server{.file_name = json.file_name()};
  if (json.find("rank_list"))
    json.fail("this is a rank table; the HCCL topology file has peer_list and edge_list");
  for (const JsonValue& peer : json.at("peer_list").items()) {
    const std::uint32_t local_id = peer.at("local_id").count(0, spare_local_id);
    if (server.has_peer(local_id)) peer.fail(fmt::format("local_id {} is listed twice", local_id));
    server.local_ids.push_back(local_id);
    std::sort(server.local_ids.begin(), server.local_ids.end());
  }
  if (server.local_ids.empty()) json.at("peer_list").fail("a server needs at least one peer");
  check_count(json, "peer_count", server.local_ids.size());

  const auto list = json.find("edge_list");
  const std::vector<JsonValue> items = list ? list->items() : std::vector<JsonValue>();
  check_count(json, "edge_count", items.size());
  EdgeReader reader(server);
  std::set<std::string> seen;
  std::optional<JsonValue> first_repeat;
  for (const JsonValue& item : items) {
    Edge edge = reader.read(item);
    if (seen.insert(identity(edge)).second)
      server.edges.push_back(std::move(edge));
    else if (!first_repeat)
      first_repeat = item;
  }
  if (first_repeat)
    log_warning(fmt::format("{}: this edge is a duplicate; dropped {}", first_repeat->place(),
                            count_of(items.size() - server.edges.size(), "duplicate")));
  return server;
}

}  // namespace fabricscope::hccl
