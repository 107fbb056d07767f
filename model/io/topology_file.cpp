#include "model/io/topology_file.h"

#include <fmt/core.h>

#include <array>
#include <unordered_map>

#include "model/basics/text.h"
#include "model/routing/balance.h"

namespace fabricscope {
namespace {

constexpr std::string_view topology_format = "fabricscope.topology";
constexpr std::array<std::string_view, 2> node_kinds{"endpoint", "switch"};

template <typename Owner>
using TextKey = std::pair<std::string_view, std::string Owner::*>;
constexpr std::array<TextKey<Node>, 4> node_texts{{{"server", &Node::server},
                                                   {"device", &Node::device},
                                                   {"location", &Node::location},
                                                   {"domain", &Node::domain}}};
constexpr std::array<TextKey<Link>, 7> link_texts{{{"a_port", &Link::a_port},
                                                   {"b_port", &Link::b_port},
                                                   {"a_address", &Link::a_address},
                                                   {"b_address", &Link::b_address},
                                                   {"label", &Link::label},
                                                   {"role", &Link::role},
                                                   {"bundle", &Link::bundle}}};
constexpr std::array<std::pair<std::string_view, Duration Physics::*>, 4> physics_latencies{
    {{"mac_latency_ns", &Physics::mac_latency},
     {"serdes_latency_ns", &Physics::serdes_latency},
     {"wire_latency_ns", &Physics::wire_latency},
     {"switch_latency_ns", &Physics::switch_latency}}};

/// Up to a second, so that no sum along a path can overflow.
Duration read_latency(const JsonValue& json) { return from_ns(json.number(0, 1e9)); }

Attributes read_attributes(const JsonValue& owner, std::string_view key) {
  Attributes attributes;
  if (const auto object = owner.find(key))
    for (const auto& [name, value] : object->members())
      attributes[name] = value.is_string() ? value.string() : value.dump();
  return attributes;
}

void write_attributes(JsonWriter& json, std::string_view key, const Attributes& attributes) {
  if (attributes.empty()) return;
  json.key(key).object([&] {
    for (const auto& [name, value] : attributes) json.field(name, value);
  });
}

void write_node(JsonWriter& json, const Node& node) {
  json.field("name", node.name);
  json.field("kind", node_kinds.at(static_cast<std::size_t>(node.kind)));
  if (node.forwards && node.kind == NodeKind::endpoint) json.field("forwards", true);
  for (const auto& [key, member] : node_texts) json.field_if_set(key, node.*member);
  if (node.layer != 0) json.field("layer", node.layer);
  if (!node.addresses.empty()) json.field("addresses", node.addresses);
  if (!node.coordinates.empty()) json.field("coordinates", node.coordinates);
  write_attributes(json, "attributes", node.attributes);
}

void write_link(JsonWriter& json, const Topology& topology, const Link& link) {
  json.field("name", link.name);
  json.field("a", topology.node(link.a).name);
  json.field("b", topology.node(link.b).name);
  json.field("rate_gbps", link.rate_gbps);
  if (link.latency) json.field("latency_ns", *link.latency);
  for (const auto& [key, member] : link_texts) json.field_if_set(key, link.*member);
  if (link.plane != 0) json.field("plane", link.plane);
  write_attributes(json, "attributes", link.attributes);
}

Physics read_physics(const JsonValue& json) {
  json.allow_keys({"mtu_bytes", "frame_overhead_bytes", "mac_latency_ns", "serdes_latency_ns",
                   "wire_latency_ns", "switch_latency_ns"});
  Physics physics;
  if (const auto mtu = json.find("mtu_bytes")) physics.mtu_bytes = mtu->count(1, 1 << 30);
  if (const auto overhead = json.find("frame_overhead_bytes"))
    physics.frame_overhead_bytes = overhead->count(0, 1 << 20);
  for (const auto& [key, member] : physics_latencies)
    if (const auto latency = json.find(key)) physics.*member = read_latency(*latency);
  return physics;
}

void write_physics(JsonWriter& json, const Physics& physics) {
  json.field("mtu_bytes", physics.mtu_bytes);
  json.field("frame_overhead_bytes", physics.frame_overhead_bytes);
  for (const auto& [key, member] : physics_latencies) json.field(key, physics.*member);
}

Routing read_routing(const JsonValue& json) {
  Routing routing;
  if (json.is_string()) {
    // The short form takes the words of a spec's routing key.
    const std::string word = to_lower(json.string());
    if (!set_dealing(routing, word)) routing.kind = word;
    return routing;
  }
  json.allow_keys({"kind", "spray", "settings", "probe_routing"});
  routing.kind = json.text_or("kind", routing.kind);
  if (const auto spray = json.find("spray")) routing.spray = spray->boolean();
  routing.settings = read_attributes(json, "settings");
  if (const auto probes = json.find("probe_routing"))
    routing.spray_probes =
        probes->choice(std::array<std::string_view, 2>{"pinned", "sprayed"}) == 1;
  return routing;
}

/// Takes nodes and links one at a time and in any order, so that a file's first fault ends the
/// work.
class TopologyReader {
 public:
  void add_node(const JsonValue& json) {
    if (nodes_.size() == max_node_count) fail_beyond(json, max_node_count, "nodes");
    nodes_.push_back(read_node(json));
  }

  void add_link(const JsonValue& json) {
    if (links_.size() == max_link_count) fail_beyond(json, max_link_count, "links");
    Link& link = links_.emplace_back(read_link_values(json));
    link.a = end_number(json.at("a"));
    link.b = end_number(json.at("b"));
    if (link.a == link.b) json.fail("the link joins a node to itself; remove it");
  }

  /// Adds whatever items the object still holds.
  Topology finish(const JsonValue& json) {
    TopologyData data = read_fabric_settings(json);
    for (const JsonValue& node : json.at("nodes").items()) add_node(node);
    if (nodes_.empty()) json.at("nodes").fail("a fabric needs at least one node");
    for (const JsonValue& link : json.at("links").items()) add_link(link);
    resolve_ends(json.at("links"));
    data.nodes = std::move(nodes_);
    data.links = std::move(links_);
    return json.located([&] { return Topology(std::move(data)); });
  }

 private:
  [[noreturn]] static void fail_beyond(const JsonValue& json, std::uint64_t limit,
                                       std::string_view what) {
    json.fail(fmt::format("the fabric is beyond the limit of {} {}", limit, what));
  }

  NodeId end_number(const JsonValue& json) {
    const auto [entry, is_new] = end_numbers_.try_emplace(json.text(), end_names_.size());
    if (is_new) end_names_.push_back(entry->first);
    if (end_names_.size() > max_node_count) fail_beyond(json, max_node_count, "nodes");
    return entry->second;
  }

  void resolve_ends(const JsonValue& links) {
    std::vector<std::optional<NodeId>> ids(end_names_.size());
    std::vector<std::string_view> names;
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      names.push_back(nodes_[id].name);
      if (const auto end = end_numbers_.find(nodes_[id].name); end != end_numbers_.end())
        ids[end->second] = id;
    }
    for (std::size_t index = 0; index < links_.size(); ++index) {
      for (const auto& [key, end] : {std::pair{"a", &links_[index].a}, {"b", &links_[index].b}}) {
        const std::optional<NodeId> id = ids[*end];
        if (!id)
          throw InputError(fmt::format("{}[{}].{}: there is no node {}; did you mean {}?",
                                       links.place(), index, key, quote(end_names_[*end]),
                                       quote(nearest(end_names_[*end], names))));
        *end = *id;
      }
    }
  }

  std::vector<Node> nodes_;
  /// Until they are resolved, their ends are indices into end_names_.
  std::vector<Link> links_;
  std::unordered_map<std::string, NodeId> end_numbers_;
  std::vector<std::string_view> end_names_;
};

}  // namespace

Node read_node(const JsonValue& json) {
  json.allow_keys({"name", "kind", "forwards", "server", "device", "location", "addresses",
                   "coordinates", "layer", "domain", "attributes"});
  Node node{.name = json.at("name").text(),
            .kind = static_cast<NodeKind>(json.at("kind").choice(node_kinds)),
            .attributes = read_attributes(json, "attributes")};
  if (node.name.empty()) json.at("name").fail("a node needs a name");
  for (const auto& [key, member] : node_texts) node.*member = json.text_or(key);
  if (const auto forwards = json.find("forwards")) {
    node.forwards = forwards->boolean();
    if (!node.forwards && node.kind == NodeKind::switch_node)
      forwards->fail("a switch always forwards; remove this key, or make the node an endpoint");
  }
  if (const auto layer = json.find("layer")) node.layer = static_cast<int>(layer->count(0, 65535));
  if (const auto addresses = json.find("addresses"))
    for (const JsonValue& address : addresses->items()) node.addresses.push_back(address.string());
  if (const auto coordinates = json.find("coordinates"))
    for (const JsonValue& coordinate : coordinates->items())
      node.coordinates.push_back(static_cast<int>(coordinate.integer(-(1 << 30), 1 << 30)));
  return node;
}

Link read_link_values(const JsonValue& json) {
  json.allow_keys({"name", "a", "b", "rate_gbps", "latency_ns", "a_port", "b_port", "a_address",
                   "b_address", "label", "role", "plane", "bundle", "attributes"});
  Link link{.name = json.text_or("name"), .attributes = read_attributes(json, "attributes")};
  for (const auto& [key, member] : link_texts) link.*member = json.text_or(key);
  if (const auto rate = json.find("rate_gbps")) link.rate_gbps = rate->number(1e-6, 1e9);
  if (const auto latency = json.find("latency_ns")) link.latency = read_latency(*latency);
  if (const auto plane = json.find("plane")) link.plane = plane->count(0, max_link_count);
  return link;
}

TopologyData read_fabric_settings(const JsonValue& json) {
  json.check_format(topology_format);
  json.allow_keys({"format", "version", "family", "routing", "physics", "radix", "nodes", "links"});
  TopologyData data;
  if (const auto family = json.find("family")) {
    family->allow_keys({"kind", "parameters"});
    data.family = {family->at("kind").string(), read_attributes(*family, "parameters")};
  }
  if (const auto routing = json.find("routing")) data.routing = read_routing(*routing);
  if (const auto physics = json.find("physics")) data.physics = read_physics(*physics);
  if (const auto radix = json.find("radix")) data.radix = radix->count(2, 1 << 20);
  return data;
}

Topology read_topology(const JsonValue& json) { return TopologyReader().finish(json); }

Topology read_topology_file(const TextFile& file) {
  // Another format or a newer version explains more than the first node that it makes wrong.
  const JsonValue head =
      JsonValue::parse_head(file, std::array<std::string_view, 2>{"nodes", "links"});
  head.check_format(topology_format);
  TopologyReader reader;
  const std::array<JsonValue::Stream, 2> streams{
      {{"nodes", [&](const JsonValue& item) { reader.add_node(item); }},
       {"links", [&](const JsonValue& item) { reader.add_link(item); }}}};
  return reader.finish(JsonValue::parse_streaming(file, streams));
}

Topology read_topology_of_plan(const TextFile& file) {
  TopologyReader reader;
  const std::array<JsonValue::Stream, 3> streams{
      {{"topology.nodes", [&](const JsonValue& item) { reader.add_node(item); }},
       {"topology.links", [&](const JsonValue& item) { reader.add_link(item); }},
       {"probes", [](const JsonValue&) {}}}};
  return reader.finish(JsonValue::parse_streaming(file, streams).at("topology"));
}

void write_topology(JsonWriter& json, const Topology& topology) {
  const TopologyData& data = topology.data();
  json.object([&] {
    json.format(topology_format);
    json.key("family").object([&] {
      json.field("kind", data.family.kind);
      write_attributes(json, "parameters", data.family.parameters);
    });
    json.key("routing").object([&] {
      json.field("kind", data.routing.kind);
      json.field("spray", data.routing.spray);
      write_attributes(json, "settings", data.routing.settings);
      if (data.routing.spray_probes)
        json.field("probe_routing", data.routing.sprays_probes() ? "sprayed" : "pinned");
    });
    json.key("physics").object([&] { write_physics(json, data.physics); });
    json.field("radix", data.radix);
    json.key("nodes").objects(data.nodes, [&](const Node& node) { write_node(json, node); });
    json.key("links").objects(data.links,
                              [&](const Link& link) { write_link(json, topology, link); });
  });
}

std::string topology_json(const Topology& topology) {
  JsonWriter json;
  write_topology(json, topology);
  return json.take();
}

std::vector<std::string> link_names(const Topology& topology, const Path& path) {
  std::vector<std::string> names;
  names.reserve(path.size());
  for (const ArcId arc : path) names.push_back(topology.link(link_of(arc)).name);
  return names;
}

std::string path_text(const Topology& topology, const Path& path) {
  std::string text;
  for (const ArcId arc : path) {
    if (!text.empty()) text += ';';
    for (const char letter : topology.link(link_of(arc)).name)
      text += letter == ';' ? "%3B" : letter == '%' ? "%25" : std::string_view(&letter, 1);
  }
  return text;
}

}  // namespace fabricscope
