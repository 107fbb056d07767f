#include "analysis/discovery/lldp/lldp.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/discovery/layers.h"
#include "analysis/discovery/lldp/chassis_match.h"
#include "analysis/discovery/topology_edits.h"
#include "model/basics/printable.h"
#include "model/basics/text.h"
#include "model/graph/adapters.h"

namespace fabricscope {
namespace discovery {
namespace {

class LldpAnnotator {
 public:
  LldpAnnotator(const Topology& topology, const LldpRecords& records,
                std::span<const std::string> likely_names)
      : topology_(topology),
        lldp_(records, topology),
        match_(match_chassis(lldp_, topology, likely_names)),
        data_(topology.data()) {}

  Topology annotate() {
    name_switches();
    std::map<std::tuple<PlaneId, NodeId, NodeId>, std::vector<Link>> groups;
    for (Link& link : data_.links) {
      link.name.clear();
      if (link.a > link.b) turn_round(link);
      groups[{link.plane, link.a, link.b}].push_back(std::move(link));
    }
    data_.links.clear();
    for (auto& [key, links] : groups) {
      const auto [plane, a, b] = key;
      if (match_.boxes[a] != none && match_.boxes[b] != none)
        attach_cables(cables_between(a, b), links);
      else if (!topology_.is_endpoint(a))
        attach_count(a, b, links);
      std::ranges::move(links, std::back_inserter(data_.links));
      heard_.resize(2 * data_.links.size());
    }
    assign_domains_and_roles(data_);
    return with_link_names(std::move(data_));
  }

  const HeardPorts& heard_ports() const { return heard_; }

  void add_warnings(const Topology& annotated, const LldpRecords& records,
                    std::vector<std::string>& warnings) const {
    const auto warn = [&](const std::vector<std::string>& items, std::string_view noun,
                          std::string_view plural, std::string_view text) {
      if (!items.empty())
        warnings.push_back(fmt::format(fmt::runtime(text), count_of(items.size(), noun, plural),
                                       quote(items.front())));
    };
    std::vector<std::string> unidentified;
    for (NodeId id = 0; id < topology_.node_count(); ++id)
      if (match_.boxes[id] == none) unidentified.push_back(topology_.node(id).name);
    warn(unidentified, "switch", "switches",
         "LLDP does not show which chassis is which for {}, such as {}; add dumps, name a host's "
         "after its endpoints, or list an address of each switch in addresses.csv");
    warn(untraced_neighbours(), "pair of switches", "pairs of switches",
         "LLDP shows cables that no trace crossed between {}, such as {}; check their routing");
    warn(lldp_.unknown_names(), "name", "names",
         "addresses.csv has {} that no LLDP dump mentions, such as {}; check the spelling");
    warn(records.empty_files, "dump shows", "dumps show",
         "{} no LLDP neighbour, such as {}; check that lldpd runs there, and save it again");
    std::vector<std::string> repeated;
    for (const auto& [first, second] : arcs_in_one_port(
             annotated, [&](ArcId arc) -> std::string_view { return heard_[arc].id(); }))
      repeated.push_back(annotated.node(annotated.tail(first)).name + " port " +
                         heard_[first].id());
    warn(repeated, "port", "ports",
         "LLDP shows two cables in {}, such as {}; save the dumps again, all at one time");
  }

 private:
  void name_switches() {
    std::set<std::string> names;
    for (const Node& node : data_.nodes) names.insert(node.name);
    for (NodeId id = 0; id < topology_.node_count(); ++id) {
      if (topology_.is_endpoint(id) || match_.boxes[id] == none) continue;
      const std::string name = printable(lldp_.boxes()[match_.boxes[id]].chassis.name);
      if (!name.empty() && names.insert(name).second) data_.nodes[id].name = name;
    }
  }

  bool are_linked(NodeId a, NodeId b) const {
    return std::ranges::any_of(topology_.arcs_from(a),
                               [&](ArcId arc) { return topology_.head(arc) == b; });
  }

  /// A host's port of unknown owner is an endpoint's if no other of the host has that neighbour.
  bool owns(NodeId node, const LldpPort& port, NodeId neighbour) const {
    if (port.endpoint != none) return port.endpoint == node;
    return std::ranges::none_of(lldp_.boxes()[match_.boxes[node]].endpoints, [&](NodeId other) {
      return other != node && are_linked(other, neighbour);
    });
  }

  std::vector<LldpCable> cables_between(NodeId a, NodeId b) const {
    const LldpGraph::Neighbours& neighbours = lldp_.cables_from(match_.boxes[a]);
    const auto entry = neighbours.find(match_.boxes[b]);
    if (entry == neighbours.end()) return {};
    std::vector<LldpCable> cables = entry->second;
    const bool is_known = std::ranges::any_of(
        cables, [&](const LldpCable& cable) { return cable.near.endpoint == a; });
    std::erase_if(cables, [&](const LldpCable& cable) {
      return !owns(a, cable.near, b) || !owns(b, cable.far, a) ||
             (is_known && cable.near.endpoint == none);
    });
    return cables;
  }

  static void set_cable_count(std::size_t count, std::vector<Link>& links) {
    if (count > links.size()) {
      links.resize(count, Link(links.back()));
      for (Link& link : links) link.bundle = unnamed_bundle;
    } else if (count == 1 && links.size() == 1) {
      links.front().bundle.clear();
    }
  }

  void attach_cables(const std::vector<LldpCable>& cables, std::vector<Link>& links) {
    if (cables.size() < links.size()) return;
    set_cable_count(cables.size(), links);
    std::vector<std::string> ports;
    ports.reserve(cables.size());
    for (const LldpCable& cable : cables)
      ports.push_back(cable.near.name + " to " + cable.far.name);
    for (std::size_t i = 0; i < links.size(); ++i) {
      heard_.insert(heard_.end(), {cables[i].near.names, cables[i].far.names});
      // LLDP does not say which port has which of the addresses that tell these links apart.
      if (links.size() > 1 && links[i].bundle.empty()) {
        links[i].label = "one of " + join(ports, ", ");
        continue;
      }
      links[i].a_port = cables[i].near.name;
      links[i].b_port = cables[i].far.name;
    }
  }

  /// Whichever of its candidates an unidentified switch is, it has at least so many cables.
  void attach_count(NodeId a, NodeId b, std::vector<Link>& links) const {
    if (match_.boxes[a] == none) std::swap(a, b);
    if (match_.boxes[a] == none) return;
    std::vector<std::size_t> counts;
    std::size_t rival_count = 0;
    for (const auto& [box, cables] : lldp_.cables_from(match_.boxes[a])) {
      if (!std::ranges::binary_search(match_.candidates[box], b)) continue;
      counts.push_back(cables.size());
      rival_count = std::max(rival_count, match_.candidates[box].size());
    }
    if (counts.empty() || counts.size() < rival_count) return;
    std::ranges::sort(counts, std::greater());
    const std::size_t fewest = counts[rival_count - 1];
    if (fewest > 1 || counts.front() == 1) set_cable_count(fewest, links);
  }

  std::vector<std::string> untraced_neighbours() const {
    std::vector<std::string> pairs;
    for (NodeId a = 0; a < topology_.node_count(); ++a) {
      if (topology_.is_endpoint(a) || match_.boxes[a] == none) continue;
      for (const auto& [box, cables] : lldp_.cables_from(match_.boxes[a])) {
        const NodeId b = match_.candidates[box].empty() ? none : match_.candidates[box].front();
        if (b != none && a < b && match_.boxes[b] == box && !are_linked(a, b))
          pairs.push_back(lldp_.boxes()[match_.boxes[a]].chassis.name + "--" +
                          lldp_.boxes()[box].chassis.name);
      }
    }
    return pairs;
  }

  const Topology& topology_;
  LldpGraph lldp_;
  ChassisMatch match_;
  TopologyData data_;
  HeardPorts heard_;
};

}  // namespace
}  // namespace discovery

HeardPorts apply_lldp(Discovery& result, const LldpRecords& records,
                      std::span<const std::string> likely_names) {
  const Topology traced = std::move(result.topology);
  discovery::LldpAnnotator annotator(traced, records, likely_names);
  result.topology = annotator.annotate();
  annotator.add_warnings(result.topology, records, result.warnings);
  return annotator.heard_ports();
}

}  // namespace fabricscope
