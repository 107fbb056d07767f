#include "topologies/import/hccl/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "model/basics/sort_unique.h"
#include "model/basics/text.h"

namespace fabricscope::hccl {
namespace {

constexpr std::size_t max_ports_per_edge = 64;
constexpr std::array<std::string_view, 2> link_types{"PEER2PEER", "PEER2NET"};
constexpr std::array<std::string_view, 2> positions{"DEVICE", "HOST"};
constexpr std::array<std::string_view, 5> topo_types{"CLOS", "1DMESH", "2DMESH", "A3_SERVER",
                                                     "A2_AX_SERVER"};
constexpr std::array<std::string_view, 10> protocols{"UB_CTP", "UB_TP", "ROCE", "HCCS",   "TCP",
                                                     "UB_MEM", "PCIE",  "UBOE", "UB_RTP", "UBG"};

/// Equal for edges that HCCL takes for one: from whichever end, and on whichever layer.
auto identity(const Edge& edge) {
  const std::pair a(std::optional(edge.local_a), edge.a_ports);
  const std::pair b(edge.local_b, edge.b_ports);
  return std::tuple(std::min(a, b), std::max(a, b), edge.protocols, edge.topo_instance,
                    edge.topo_type, edge.position);
}

class ServerReader {
 public:
  Server read(const JsonValue& json) {
    server_.file_name = json.file_name();
    if (json.find("rank_list"))
      json.fail("this is a rank table; the HCCL topology file has peer_list and edge_list");
    read_peers(json);
    fields_.check_version(json, std::array<std::string_view, 1>{"2.0"});
    for (const char* key : {"hardwareType", "hardware_type"})
      if (const auto type = json.find(key); type && type->is_string())
        server_.hardware_type = type->string();

    const auto list = json.find("edge_list");
    const std::vector<JsonValue> items = list ? list->items() : std::vector<JsonValue>();
    if (fields_.expected(json, "edge_count")) fields_.check_count(json, "edge_count", items.size());
    for (std::uint32_t index = 0; index < items.size(); ++index)
      add_edge(items[index], read_edge(items[index], index));
    warnings_.log();
    return std::move(server_);
  }

 private:
  void read_peers(const JsonValue& json) {
    for (const JsonValue& peer : json.at("peer_list").items()) {
      const std::uint32_t local_id = fields_.number(peer.at("local_id"), spare_local_id);
      if (server_.has_peer(local_id))
        peer.fail(fmt::format("local_id {} is listed twice; keep one", local_id));
      server_.local_ids.push_back(local_id);
      std::sort(server_.local_ids.begin(), server_.local_ids.end());
    }
    if (server_.local_ids.empty()) json.at("peer_list").fail("a server needs at least one peer");
    if (fields_.expected(json, "peer_count"))
      fields_.check_count(json, "peer_count", server_.local_ids.size());
  }

  Edge read_edge(const JsonValue& json, std::uint32_t index) {
    Edge edge{.index = index,
              .local_a = peer(json.at("local_a")),
              .a_ports = ports(json.at("local_a_ports")),
              .position = label(json.find("position"), positions),
              .topo_type = label(json.find("topo_type"), topo_types)};
    if (const auto stated = json.find("net_layer")) {
      if (const auto layer = whole_number(*stated); layer && *layer >= 0 && *layer <= max_layer)
        edge.stated_layers.set(static_cast<std::size_t>(*layer));
      else
        warnings_.add(
            "net_layer", *stated,
            fmt::format("expected a whole number from 0 to {}; ignored, as HCCL does", max_layer));
    }
    if (const auto instance = json.find("topo_instance_id"))
      edge.topo_instance = fields_.number(*instance, UINT32_MAX);
    if (fields_.choice(json.at("link_type"), link_types) == 0) {
      edge.local_b = peer(json.at("local_b"));
      edge.b_ports = ports(json.at("local_b_ports"));
      if (edge.local_b == edge.local_a) json.fail("the edge joins a peer to itself; remove it");
    }
    if (const auto list = fields_.expected(json, "protocols")) {
      for (const JsonValue& item : list->items()) edge.protocols.push_back(label(item, protocols));
      if (edge.protocols.empty())
        warnings_.add("no protocol", *list, "HCCL would refuse an edge with no protocol; add one");
    }
    sort_unique(edge.protocols);
    return edge;
  }

  void add_edge(const JsonValue& json, Edge edge) {
    const auto [entry, is_new] = seen_.try_emplace(identity(edge), server_.edges.size());
    if (is_new) {
      server_.edges.push_back(std::move(edge));
      return;
    }
    Edge& first = server_.edges[entry->second];
    warnings_.add(
        "duplicate", json,
        fmt::format("this edge is a duplicate of edge_list[{}]{}; dropped it", first.index,
                    first.stated_layers == edge.stated_layers
                        ? ""
                        : " but for net_layer, which HCCL ignores"));
    first.stated_layers |= edge.stated_layers;
  }

  std::uint32_t peer(const JsonValue& json) {
    const std::uint32_t local_id = fields_.number(json, spare_local_id);
    if (!server_.has_peer(local_id))
      json.fail(fmt::format("peer_list has no local_id {}; add it there", local_id));
    return local_id;
  }

  Ports ports(const JsonValue& json) {
    Ports names = fields_.ports(json);
    if (names.empty()) json.fail("an edge needs at least one port");
    if (names.size() > max_ports_per_edge)
      warnings_.add("port count", json,
                    fmt::format("HCCL would refuse more than {} ports", max_ports_per_edge));
    return names;
  }

  /// A word that does not shape the graph, so an unknown one is kept. The first is the default.
  std::string label(const std::optional<JsonValue>& json, std::span<const std::string_view> known) {
    if (!json || json->string().empty()) return std::string(known.front());
    for (const std::string_view word : known)
      if (to_lower(word) == to_lower(json->string()))
        return std::string(known[fields_.choice(*json, known)]);
    warnings_.add(known.front(), *json,
                  fmt::format("HCCL would refuse {}, which is kept as it is; {}",
                              quote(json->string()), suggest(json->string(), known)));
    return json->string();
  }

  Server server_;
  Warnings warnings_;
  FieldReader fields_{warnings_};
  std::map<decltype(identity(Edge())), std::size_t> seen_;
};

}  // namespace

bool Edge::carries(std::string_view protocol) const {
  return std::binary_search(protocols.begin(), protocols.end(), protocol);
}

bool Server::has_peer(std::uint32_t local_id) const {
  return std::binary_search(local_ids.begin(), local_ids.end(), local_id);
}

std::string Server::place(const Edge& edge) const {
  return fmt::format("{}: edge_list[{}]", file_name, edge.index);
}

Server read_server(const JsonValue& json) { return ServerReader().read(json); }

}  // namespace fabricscope::hccl
