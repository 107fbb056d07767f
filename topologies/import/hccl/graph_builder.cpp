#include "topologies/import/hccl/graph_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"
#include "model/io/json_writer.h"
#include "topologies/import/hccl/attributes.h"

namespace fabricscope::hccl {
namespace {

/// Assumed: the files state no rates.
constexpr double port_rate_gbps = 400;

double rate_of(const PeerEnd& end) {
  return port_rate_gbps * static_cast<double>(end.ports.size());
}

Address address_of(const PeerEnd& end) {
  return end.address != nullptr ? end.address->address : Address();
}

/// Plain text bypasses JsonWriter, whose escaping would add a sixth to the load of a large table.
void append_json(std::string& json, std::string_view text) {
  const auto is_plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  if (std::ranges::all_of(text, is_plain)) {
    json.append(1, '"').append(text).append(1, '"');
    return;
  }
  JsonWriter writer;
  writer.value(text);
  json += trim(writer.take());
}

void append_json(std::string& json, const std::vector<std::string>& texts) {
  json += '[';
  for (const std::string& text : texts) {
    if (&text != texts.data()) json += ',';
    append_json(json, text);
  }
  json += ']';
}

/// A whole rank_addr_list, since an address that gives no link has no other place in the graph.
std::string address_list_json(const Level& level) {
  constexpr std::size_t usual_entry_size = 96;
  std::string json = "[";
  json.reserve(usual_entry_size * level.addresses.size());
  const auto member = [&json](std::string_view start, const auto& value) {
    append_json(json.append(start), value);
  };
  for (const RankAddress& address : level.addresses) {
    if (json.size() > 1) json += ',';
    member(R"({"addr_type":)", name_of(address.value.type));
    member(R"(,"addr":)", address.address);
    member(R"(,"ports":)", address.ports);
    member(R"(,"plane_id":)", address.plane);
    if (!address.backups.empty()) member(R"(,"backup_addr":)", address.backups);
    json += '}';
  }
  json += ']';
  return json;
}

void mark_as_detour(const Wire& wire, const Edge& second, Link& link) {
  const Edge& first = *wire.edge;
  std::vector<std::string> shared = first.protocols;
  std::erase_if(shared, [&](const std::string& name) { return !second.carries(name); });
  const bool relay_is_a = first.local_a == second.local_a || first.local_a == second.local_b;
  link.role = "layer0-detour";
  link.attributes["protocols"] = join(shared, ",");
  link.attributes["hop_count"] = "2";
  link.attributes["direction"] = "SEND_ONLY";
  link.attributes["via_local_id"] =
      std::to_string(relay_is_a ? first.local_a : first.local_b.value_or(0));
}

}  // namespace

void GraphBuilder::add_peer(const Rank& rank) {
  Attributes attributes = rank.settings;
  attributes["hccl_node_id"] = std::to_string(rank.id);
  attributes["local_id"] = std::to_string(rank.local_id);
  if (rank.replaced_local_id)
    attributes["replaced_local_id"] = std::to_string(*rank.replaced_local_id);
  if (!server_.hardware_type.empty()) attributes["hardware_type"] = server_.hardware_type;
  for (const Level& level : rank.levels) {
    attributes[level_key(level.layer, "net_instance_id")] = level.instance;
    attributes[level_key(level.layer, "net_type")] =
        net_type_names.at(static_cast<std::size_t>(level.type));
    if (!level.note.empty()) attributes[level_key(level.layer, "net_attr")] = level.note;
    if (!level.addresses.empty())
      attributes[level_key(level.layer, "rank_addr_list")] = address_list_json(level);
  }
  data_.nodes.push_back({.name = fmt::format("rank{}", rank.id),
                         .server = rank.server(),
                         .device = rank.device_id,
                         .domain = rank.server(),
                         .attributes = std::move(attributes)});
}

void GraphBuilder::number_planes(const Level& level) {
  for (std::size_t i = 0; i < level.addresses.size(); ++i)
    if (i == 0 || level.addresses[i].plane != level.addresses[i - 1].plane)
      fabric({level.layer, level.instance, level.addresses[i].plane});
}

GraphBuilder::Fabric& GraphBuilder::fabric(const FabricKey& key) {
  const auto order = static_cast<std::uint32_t>(fabrics_.size());
  const auto [entry, is_new] = fabrics_.try_emplace(key);
  if (is_new) entry->second = {fabric_counts_[{key.layer, key.instance}]++, order};
  return entry->second;
}

void GraphBuilder::add_direct_link(const Wire& wire) {
  FABRICSCOPE_CHECK(wire.b.has_value());
  Link& link = add_link(wire, "direct");
  link.b = wire.b->node;
  link.b_port = join(wire.b->ports, ",");
  link.b_address = address_of(*wire.b);
  link.rate_gbps = std::min(link.rate_gbps, rate_of(*wire.b));
  if (wire.second_edge == nullptr) return;
  mark_as_detour(wire, *wire.second_edge, link);
  link.latency = 2 * data_.physics.link_latency();
}

void GraphBuilder::add_fabric_link(const Wire& wire, const FabricKey& key, std::string_view kind) {
  Fabric& target = fabric(key);
  const auto id = static_cast<LinkId>(data_.links.size());
  target.links.push_back(id);
  if (wire.is_on_path) {
    target.links_by_size.try_emplace(wire.a.ports.size(), id);
    add_link(wire, fmt::format("{} {} {}", wire.a.ports.size(), kind, key.plane));
  } else {
    // Alone in its plane at this fabric, it leads nowhere.
    add_link(wire, fmt::format("unused {}", target.unused_link_count++));
  }
}

Link& GraphBuilder::add_link(const Wire& wire, const std::string& plane) {
  if (data_.links.size() == max_link_count)
    throw InputError(
        fmt::format("the HCCL files describe more than the limit of {} links", max_link_count));
  const Edge& edge = *wire.edge;
  const bool is_direct = wire.b.has_value();
  Link& link = data_.links.emplace_back();
  link.a = wire.a.node;
  link.rate_gbps = rate_of(wire.a);
  link.a_port = join(wire.a.ports, ",");
  link.a_address = address_of(wire.a);
  link.role = "layer" + std::to_string(wire.layer) + (is_direct ? "-direct" : "-fabric");
  link.plane = planes_.try_emplace({wire.layer, plane}, planes_.size()).first->second;
  if (wire.has_twin) {
    const Address far = wire.b ? address_of(*wire.b) : "fabric";
    link.bundle = fmt::format("{}--{}@{}", std::min(link.a_address, far),
                              std::max(link.a_address, far), link.plane);
  }
  const auto keep = [&link](const char* key, std::string value) {
    link.attributes.emplace_hint(link.attributes.end(), key, std::move(value));
  };
  keep("hop_count", is_direct ? "1" : "2");
  keep("link_type", is_direct ? "PEER2PEER" : "PEER2NET");
  keep("net_layer", std::to_string(wire.layer));
  keep("position", edge.position);
  keep("protocols", join(edge.protocols, ","));
  keep("topo_instance_id", std::to_string(edge.topo_instance));
  keep("topo_type", edge.topo_type);
  return link;
}

void GraphBuilder::add_fabric_node(const FabricKey& key, const Fabric& fabric, std::size_t number) {
  for (const LinkId link : fabric.links)
    data_.links[link].b = static_cast<NodeId>(data_.nodes.size());
  data_.nodes.push_back(
      {.name = fmt::format("fabric{}", number),
       .kind = NodeKind::switch_node,
       .layer = static_cast<int>(key.layer) + 1,
       .domain = key.instance,
       .attributes = {{"hccl_node_id", std::to_string(1ULL << 32 | fabric.id_in_instance)},
                      {"net_layer", std::to_string(key.layer)},
                      {"plane_id", key.plane}}});
}

Topology GraphBuilder::finish(const std::string& file_name, Warnings& warnings) {
  std::vector<const std::pair<const FabricKey, Fabric>*> linked;
  for (const auto& entry : fabrics_)
    if (!entry.second.links.empty()) linked.push_back(&entry);
  std::ranges::sort(linked, {}, [](const auto* entry) { return entry->second.order; });
  const auto describe = [&](const auto& group) {
    const Link& link = data_.links[group.second];
    return fmt::format("{} with {} ({})", data_.nodes[link.a].name, count_of(group.first, "port"),
                       link.a_port);
  };
  for (std::size_t number = 0; number < linked.size(); ++number) {
    const auto& [key, fabric] = *linked[number];
    add_fabric_node(key, fabric, number);
    if (fabric.links_by_size.size() > 1)
      warnings.add("unequal groups",
                   fmt::format("{}: {} (layer {}, plane {}) gives no path between port groups of "
                               "unequal size: {} and {}",
                               file_name, data_.nodes.back().name, key.layer, quote(key.plane),
                               describe(*fabric.links_by_size.rbegin()),
                               describe(*fabric.links_by_size.begin())));
  }
  return Topology(std::move(data_));
}

}  // namespace fabricscope::hccl
