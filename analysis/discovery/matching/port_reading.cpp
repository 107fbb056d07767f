#include "analysis/discovery/matching/port_reading.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/basics/text.h"
#include "model/graph/ports.h"

namespace fabricscope::discovery {
namespace {

/// The ports of one found node, against those that the plan has for it.
class NodePorts {
 public:
  /// One for each of the node's arcs. An empty one is unknown.
  using Names = std::vector<std::string>;

  NodePorts(const Topology& found, NodeId id, const Topology& plan, const NodeMap& map)
      : arcs_(found.arcs_from(id)) {
    std::map<NodeId, std::set<std::string>> by_neighbour;
    for (const ArcId arc : plan.arcs_from(map[id])) {
      for (const std::string_view port : tail_ports(plan, arc)) {
        by_neighbour[plan.head(arc)].insert(to_lower(port));
        by_numbers_.emplace(port_numbers(port), to_lower(port));
        styles_.insert(port_style(port));
      }
    }
    for (const ArcId arc : arcs_) planned_.push_back(by_neighbour[map[found.head(arc)]]);
  }

  bool has_planned_ports() const { return !styles_.empty(); }
  bool has_bare_numbers() const { return styles_ == std::set<std::string>{"#"}; }

  Names heard(const HeardPorts& ports, std::string HeardPort::*source) const {
    Names names;
    for (const ArcId arc : arcs_) names.push_back(to_lower(ports[arc].*source));
    return names;
  }

  /// Without the names that are of no style in the plan.
  Names in_planned_style(Names names) const {
    for (std::string& name : names)
      if (!styles_.contains(port_style(name))) name.clear();
    return names;
  }

  /// A name whose numbers no planned port has stays as it is, and so is in a wrong port.
  Names by_number(Names names) const {
    for (std::size_t index = 0; index < names.size(); ++index) {
      const auto numbers = port_numbers(names[index]);
      if (numbers.empty()) names[index].clear();
      if (numbers.empty()) continue;
      const auto [first, last] = by_numbers_.equal_range(numbers);
      for (auto port = first; port != last; ++port)
        if (port == first || planned_[index].contains(port->second)) names[index] = port->second;
    }
    return names;
  }

  /// Aliases rise with the ports that they stand for, as `Ethernet0`, `Ethernet8` do with `etp1`,
  /// `etp2`. That holds within one style only.
  Names by_order(const Names& names) const {
    std::map<std::vector<std::uint64_t>, std::size_t> found_order;
    std::map<std::vector<std::uint64_t>, std::string> planned_order;
    std::set<std::string> styles;
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (names[index].empty()) continue;
      styles.insert(port_style(names[index]));
      found_order.emplace(port_numbers(names[index]), index);
      for (const std::string& port : planned_[index]) planned_order[port_numbers(port)] = port;
    }
    Names ordered(names.size());
    if (styles.size() > 1 || styles_.size() > 1 || found_order.size() != planned_order.size())
      return ordered;
    auto port = planned_order.begin();
    for (const auto& [numbers, index] : found_order) ordered[index] = (port++)->second;
    return ordered;
  }

  /// Whether at least half of the cables are then in their planned ports.
  bool mostly_agrees(const Names& names) const {
    std::size_t known_count = 0;
    std::size_t right_count = 0;
    for (std::size_t index = 0; index < names.size(); ++index) {
      known_count += !names[index].empty() && !planned_[index].empty();
      right_count += planned_[index].contains(names[index]);
    }
    return right_count > 0 && 2 * right_count >= known_count;
  }

  /// Whether the cables then fill just the ports that are planned for them, in any order.
  bool fills_planned_ports(const Names& names) const {
    std::set<std::string> filled;
    std::set<std::string> planned;
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (names[index].empty()) continue;
      filled.insert(names[index]);
      planned.insert(planned_[index].begin(), planned_[index].end());
    }
    return !filled.empty() && filled == planned;
  }

  /// Where two ends disagree on a port, the name that is not as planned stays, to be looked into.
  /// Returns whether there was any name.
  bool write(const Names& names, std::vector<std::string>& ports) const {
    for (std::size_t index = 0; index < names.size(); ++index)
      if (std::string& port = ports[arcs_[index]];
          !names[index].empty() && (port.empty() || planned_[index].contains(port)))
        port = names[index];
    return has_any(names);
  }

  static bool has_any(const Names& names) {
    return !std::ranges::all_of(names, &std::string::empty);
  }

 private:
  std::span<const ArcId> arcs_;
  /// By arc: the ports that the plan has for its neighbour.
  std::vector<std::set<std::string>> planned_;
  std::multimap<std::vector<std::uint64_t>, std::string> by_numbers_;
  std::set<std::string> styles_;
};

/// Tries the readings from the surest down. Returns false if there are names, but no reading.
bool read_node_ports(const NodePorts& node, const HeardPorts& heard,
                     std::vector<std::string>& ports) {
  const NodePorts::Names own = node.heard(heard, &HeardPort::own);
  const NodePorts::Names advertised = node.heard(heard, &HeardPort::advertised);
  const NodePorts::Names described = node.heard(heard, &HeardPort::description);
  bool is_read = false;
  for (const auto* names : {&own, &advertised})
    if (node.mostly_agrees(*names)) is_read = node.write(*names, ports);
  if (is_read) return true;
  if (node.mostly_agrees(described)) return node.write(node.in_planned_style(described), ports);
  for (const auto* names : {&own, &advertised, &described})
    if (node.write(node.in_planned_style(*names), ports)) return true;
  for (const auto* names : {&own, &advertised}) {
    const NodePorts::Names numbered = node.by_number(*names);
    if (node.mostly_agrees(numbered) || node.fills_planned_ports(numbered))
      return node.write(numbered, ports);
  }
  for (const auto* names : {&own, &advertised})
    if (const NodePorts::Names ordered = node.by_order(*names); node.mostly_agrees(ordered))
      return node.write(ordered, ports);
  return !NodePorts::has_any(own) && !NodePorts::has_any(advertised) &&
         !NodePorts::has_any(described);
}

}  // namespace

PortReading read_ports(const Topology& found, const HeardPorts& heard, const Topology& plan,
                       const NodeMap& map) {
  PortReading reading{std::vector<std::string>(found.arc_count())};
  if (heard.empty()) return reading;
  const bool is_generated = plan.data().family.kind != Family().kind;
  for (NodeId id = 0; id < found.node_count(); ++id) {
    if (map[id] == none) continue;
    const NodePorts node(found, id, plan, map);
    // A spec numbers its ports as it goes, which binds no one.
    if (!node.has_planned_ports() || (is_generated && node.has_bare_numbers())) continue;
    if (!read_node_ports(node, heard, reading.ports) && !found.is_endpoint(id))
      reading.unread_switches.push_back(id);
  }
  return reading;
}

bool is_port_of(const Topology& plan, ArcId arc, std::string_view port) {
  return std::ranges::count(tail_ports(plan, arc), port, to_lower) > 0;
}

}  // namespace fabricscope::discovery
