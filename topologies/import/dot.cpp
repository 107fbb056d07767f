#include "topologies/import/dot.h"

#include <fmt/core.h>

#include <array>
#include <set>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/topology_file.h"
#include "topologies/import/dot_graph.h"
#include "topologies/import/dot_roles.h"

namespace fabricscope {
namespace {

/// Above the planes that a file would number by hand.
constexpr PlaneId first_management_plane = 1 << 16;

std::string_view attribute(const Attributes& attributes, std::string_view key) {
  const auto found = attributes.find(key);
  return found == attributes.end() ? std::string_view() : found->second;
}

/// Restates a DOT graph as a topology file, so that one reader checks the values of both.
class DotTranslator {
 public:
  DotTranslator(const DotGraph& dot, const std::string& file_name)
      : dot_(dot), file_name_(file_name) {
    drop_repeated_cables();
    std::vector<std::size_t> cable_counts(dot.devices.size());
    for (const DotGraph::Cable* cable : cables_) {
      ++cable_counts[cable->tail];
      ++cable_counts[cable->head];
    }
    for (NodeId id = 0; id < dot.devices.size(); ++id) {
      const Attributes& stated = dot.devices[id].attributes;
      roles_.push_back(device_role(attribute(stated, stated.contains("kind") ? "kind" : "function"),
                                   dot.devices[id].name, cable_counts[id]));
    }
  }

  std::string translate() {
    json_.object([&] {
      copy(dot_.attributes, {"radix"}, {"family", "routing", "physics"});
      json_.key("nodes").array([&] {
        for (NodeId id = 0; id < dot_.devices.size(); ++id) json_.object([&] { write_device(id); });
      });
      json_.key("links").objects(cables_,
                                 [&](const DotGraph::Cable* cable) { write_cable(*cable); });
    });
    log_guesses();
    if (management_count_ > 0)
      log_warning(
          fmt::format("{}: {} kept out of all routes", file_name_,
                      count_of(management_count_, "management link is", "management links are")));
    return json_.take();
  }

 private:
  /// Some plans list a cable from both of its ends.
  void drop_repeated_cables() {
    using End = std::pair<NodeId, std::string_view>;
    std::set<std::pair<End, End>> seen;
    for (const DotGraph::Cable& cable : dot_.cables) {
      const End tail{cable.tail, attribute(cable.attributes, "tailport")};
      const End head{cable.head, attribute(cable.attributes, "headport")};
      const bool is_known_by_ports =
          !tail.second.empty() && !head.second.empty() && !cable.attributes.contains("name");
      if (!is_known_by_ports || seen.insert(std::minmax(tail, head)).second)
        cables_.push_back(&cable);
    }
    if (cables_.size() < dot_.cables.size())
      log_warning(fmt::format("{}: dropped {}", file_name_,
                              count_of(dot_.cables.size() - cables_.size(), "repeated cable")));
  }

  void copy(const Attributes& attributes, std::initializer_list<std::string_view> text_keys,
            std::initializer_list<std::string_view> json_keys) {
    for (const std::string_view key : text_keys)
      json_.field_if_set(key, attribute(attributes, key));
    for (const std::string_view key : json_keys) {
      const std::string value(attribute(attributes, key));
      if (value.starts_with('{') || value.starts_with('[') || value == "true" || value == "false")
        json_.key(key).raw(
            JsonValue::parse({fmt::format("{}: attribute {}", file_name_, key), value}).dump());
      else
        json_.field_if_set(key, value);
    }
  }

  void write_device(NodeId id) {
    json_.field("name", dot_.devices[id].name);
    json_.field("kind", roles_[id].role == DeviceRole::endpoint ? "endpoint" : "switch");
    copy(dot_.devices[id].attributes, {"server", "device", "location", "domain", "layer"},
         {"forwards", "addresses", "coordinates", "attributes"});
  }

  void write_cable(const DotGraph::Cable& cable) {
    const std::string_view tail_port = attribute(cable.attributes, "tailport");
    const std::string_view head_port = attribute(cable.attributes, "headport");
    json_.field("a", dot_.devices[cable.tail].name);
    json_.field("b", dot_.devices[cable.head].name);
    json_.field_if_set("a_port", tail_port);
    json_.field_if_set("b_port", head_port);
    copy(cable.attributes,
         {"name", "rate_gbps", "latency_ns", "label", "a_address", "b_address", "bundle"},
         {"attributes"});
    const bool is_management =
        !cable.attributes.contains("plane") &&
        (roles_[cable.tail].role == DeviceRole::management ||
         roles_[cable.head].role == DeviceRole::management || is_management_port(tail_port) ||
         is_management_port(head_port) || attribute(cable.attributes, "role") == "management");
    if (!is_management) return copy(cable.attributes, {"role", "plane"}, {});
    // Alone in its plane, a link is part of no path through a switch.
    json_.field("role", "management");
    json_.field("plane", first_management_plane + management_count_++);
  }

  void log_guesses() const {
    constexpr std::size_t most_shown = 8;
    constexpr std::array<std::string_view, 3> role_names{"endpoints", "switches",
                                                         "management devices"};
    std::map<std::string, std::vector<std::string>> guesses;
    for (NodeId id = 0; id < roles_.size(); ++id)
      if (!roles_[id].guessed_from.empty())
        guesses[fmt::format("their {} that these are {}", roles_[id].guessed_from,
                            role_names.at(static_cast<std::size_t>(roles_[id].role)))]
            .push_back(quote(dot_.devices[id].name));
    for (auto& [guess, names] : guesses) {
      const std::size_t hidden = names.size() - std::min(names.size(), most_shown);
      names.resize(names.size() - hidden);
      log_warning(fmt::format(
          "{}: guessed from {}: {}{}; set kind=endpoint or kind=switch to be sure", file_name_,
          guess, join(names, ", "), hidden > 0 ? fmt::format(" and {} more", hidden) : ""));
    }
  }

  const DotGraph& dot_;
  const std::string& file_name_;
  std::vector<const DotGraph::Cable*> cables_;
  std::vector<RoleGuess> roles_;
  JsonWriter json_;
  std::uint32_t management_count_ = 0;
};

}  // namespace

Topology read_dot(const TextFile& file) {
  const DotGraph dot = parse_dot(file);
  return read_topology(JsonValue::parse({file.name, DotTranslator(dot, file.name).translate()}));
}

}  // namespace fabricscope
