#include "topologies/import/dot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/graph/adapters.h"
#include "model/io/topology_file.h"
#include "topologies/import/dot_roles.h"
#include "topologies/import/dot_tokens.h"

namespace fabricscope {
namespace {

/// Above the planes that a file would number by hand.
constexpr PlaneId first_management_plane = 1 << 16;

using DotKeys = std::initializer_list<std::string_view>;

/// Restates attributes as an object of a topology file, so that one reader checks the values of
/// both. Its messages start with `place`.
JsonValue restated(const std::string& place, const Attributes& attributes, DotKeys text_keys,
                   DotKeys json_keys) {
  const std::string text = json_object([&](JsonWriter& json) {
    for (const std::string_view key : text_keys)
      json.field_if_set(key, dot_attribute(attributes, key));
    for (const std::string_view key : json_keys) {
      const std::string value(dot_attribute(attributes, key));
      if (value.starts_with('{') || value.starts_with('[') || value == "true" || value == "false")
        json.key(key).raw(
            JsonValue::parse({fmt::format("{}: attribute {}", place, key), value}).dump());
      else
        json.field_if_set(key, value);
    }
  });
  return JsonValue::parse({place, text});
}

/// Some plans list a cable from both of its ends.
void drop_repeated_cables(DotGraph& dot, const std::string& file_name) {
  using End = std::pair<NodeId, std::string>;
  std::set<std::pair<End, End>> seen;
  const std::size_t count = std::erase_if(dot.cables, [&](const DotGraph::Cable& cable) {
    const End tail{cable.tail, cable.tail_port};
    const End head{cable.head, cable.head_port};
    const bool is_known_by_ends = dot.is_strict || (!tail.second.empty() && !head.second.empty());
    return is_known_by_ends && !cable.attributes.contains("name") &&
           !seen.insert(std::minmax(tail, head)).second;
  });
  if (count > 0)
    log_warning(fmt::format("{}: dropped {}", file_name, count_of(count, "repeated cable")));
}

class DotReader {
 public:
  DotReader(DotGraph dot, const std::string& file_name)
      : dot_(std::move(dot)),
        file_name_(file_name),
        roles_(device_roles(dot_)),
        records_(file_name, read_fabric_settings(restated(file_name, dot_.attributes, {"radix"},
                                                          {"family", "routing", "physics"}))) {}

  Topology read() && {
    log_guesses();
    // A host's adapters are told by its ports. Planes are the interfaces of one endpoint.
    std::vector<bool> has_adapters(dot_.devices.size(), true);
    std::vector<std::size_t> cable_counts(dot_.devices.size());
    for (const DotGraph::Cable& cable : dot_.cables) {
      if (is_management(cable)) continue;
      for (const auto& [id, port] :
           {std::pair{cable.tail, &cable.tail_port}, {cable.head, &cable.head_port}}) {
        ++cable_counts[id];
        if (port->empty() || cable.attributes.contains("plane")) has_adapters[id] = false;
      }
    }
    for (NodeId id = 0; id < dot_.devices.size(); ++id)
      add_device(id, has_adapters[id] || cable_counts[id] == 1);
    for (const DotGraph::Cable& cable : dot_.cables) add_cable(cable);
    if (management_count_ > 0)
      log_warning(
          fmt::format("{}: {} kept out of all routes", file_name_,
                      count_of(management_count_, "management link is", "management links are")));
    return std::move(records_).build(dot_.is_export());
  }

 private:
  bool is_management(const DotGraph::Cable& cable) const {
    if (cable.attributes.contains("plane")) return false;
    if (dot_.is_export() && cable.attributes.contains("name")) return false;
    return roles_[cable.tail].role == DeviceRole::management ||
           roles_[cable.head].role == DeviceRole::management ||
           is_management_port(cable.tail_port) || is_management_port(cable.head_port) ||
           dot_attribute(cable.attributes, "role") == management_role;
  }

  void add_device(NodeId id, bool has_adapters) {
    DotGraph::Device& device = dot_.devices[id];
    DeviceRole role = roles_[id].role;
    const bool is_endpoint = role == DeviceRole::host || role == DeviceRole::adapter;
    if (device.name.empty())
      throw InputError(file_name_ + ": a node is named \"\"; give it a name");
    Node node{.name = device.name};
    if (!device.attributes.empty()) {
      device.attributes["name"] = device.name;
      device.attributes["kind"] = is_endpoint ? "endpoint" : "switch";
      node = read_node(restated(fmt::format("{}: node {}", file_name_, quote(device.name)),
                                device.attributes,
                                {"name", "kind", "server", "device", "location", "domain", "layer"},
                                {"forwards", "addresses", "coordinates", "attributes"}));
    }
    if (const std::size_t slash = node.name.rfind('/');
        is_endpoint && !dot_.is_export() && node.server.empty() && node.device.empty() &&
        slash != std::string::npos && is_nic_name(node.name.substr(slash + 1))) {
      node.server = node.name.substr(0, slash);
      node.device = node.name.substr(slash + 1);
    }
    const bool is_one_nic = !node.server.empty() || !node.device.empty() || node.forwards ||
                            !node.addresses.empty() || !node.coordinates.empty();
    if (role == DeviceRole::host && (is_one_nic || !has_adapters)) role = DeviceRole::adapter;
    records_.add_device(std::move(node), role);
  }

  void add_cable(const DotGraph::Cable& cable) {
    Link link;
    if (!cable.attributes.empty())
      link = read_link_values(
          restated(fmt::format("{}: the cable from {} to {}", file_name_,
                               quote_port(dot_.devices[cable.tail].name, cable.tail_port),
                               quote_port(dot_.devices[cable.head].name, cable.head_port)),
                   cable.attributes,
                   {"name", "rate_gbps", "latency_ns", "label", "a_address", "b_address", "bundle",
                    "role", "plane"},
                   {"attributes"}));
    link.a = cable.tail;
    link.b = cable.head;
    link.a_port = cable.tail_port;
    link.b_port = cable.head_port;
    if (is_management(cable)) {
      // Alone in its plane, a link is part of no path through a switch.
      link.role = management_role;
      link.plane = first_management_plane + management_count_++;
    }
    records_.add_cable(std::move(link));
  }

  void log_guesses() const {
    constexpr std::array<std::string_view, 5> role_names{"endpoints", "endpoints", "switches",
                                                         "management devices", "placeholders"};
    std::map<std::string, std::vector<std::string>> guesses;
    for (NodeId id = 0; id < roles_.size(); ++id)
      if (!roles_[id].guessed_from.empty())
        guesses[fmt::format("guessed from their {} that these are {}", roles_[id].guessed_from,
                            role_names.at(static_cast<std::size_t>(roles_[id].role)))]
            .push_back(quote(dot_.devices[id].name));
    for (const auto& [guess, names] : guesses)
      records_.warn(guess, names, "set kind=host or kind=switch to be sure");
  }

  DotGraph dot_;
  const std::string& file_name_;
  std::vector<RoleGuess> roles_;
  FabricRecords records_;
  std::uint32_t management_count_ = 0;
};

}  // namespace

bool is_dot(const TextFile& file) {
  const DotTokens tokens(file.text);
  return tokens.is_keyword("graph") || tokens.is_keyword("digraph") || tokens.is_keyword("strict");
}

Topology read_dot(const TextFile& file) {
  DotGraph dot = parse_dot(file);
  drop_repeated_cables(dot, file.name);
  return DotReader(std::move(dot), file.name).read();
}

}  // namespace fabricscope
