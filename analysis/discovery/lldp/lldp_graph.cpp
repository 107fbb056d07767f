#include "analysis/discovery/lldp/lldp_graph.h"

#include <algorithm>
#include <cctype>

#include "model/basics/text.h"

namespace fabricscope::discovery {
namespace {

std::string without_domain(const std::string& name) { return name.substr(0, name.find('.')); }

/// Vendors punctuate MAC addresses in different ways.
std::string plain_id(const std::string& id) {
  std::string plain = to_lower(id);
  std::erase_if(plain, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return plain;
}

}  // namespace

LldpGraph::LldpGraph(const LldpRecords& records, const Topology& topology)
    : topology_(topology), hosts_(topology.node_count(), none) {
  std::map<std::string, std::uint32_t> by_server;
  for (const NodeId id : topology.endpoints()) {
    const Node& node = topology.node(id);
    const std::string& name = node.server.empty() ? node.name : node.server;
    if (!by_server.contains(name)) by_server[name] = add_box({.chassis = {.name = name}});
    hosts_[id] = by_server[name];
    boxes_[hosts_[id]].endpoints.push_back(id);
  }
  for (const LldpDump& dump : records.dumps)
    for (const LldpNeighbour& neighbour : dump.neighbours) box_of(neighbour.chassis);
  std::vector<Neighbours> reports;
  for (const LldpDump& dump : records.dumps) add_dump(dump, reports);
  for (const LldpChassis& entry : records.addresses) {
    if (const std::uint32_t box = box_named(entry.name); box != none)
      std::ranges::copy(entry.addresses, std::back_inserter(boxes_[box].chassis.addresses));
    else
      unknown_names_.push_back(entry.name);
  }

  // The two ends may spell a port differently, so take all cables from the end that hears more.
  cables_.resize(boxes_.size());
  for (std::uint32_t box = 0; box < reports.size(); ++box) {
    for (const auto& [far, cables] : reports[box]) {
      if (far == box || cables.size() <= cables_[box][far].size()) continue;
      cables_[box][far] = cables_[far][box] = cables;
      for (LldpCable& cable : cables_[far][box]) std::swap(cable.near, cable.far);
    }
  }
}

std::uint32_t LldpGraph::add_box(LldpBox box) {
  const auto number = static_cast<std::uint32_t>(boxes_.size());
  const std::string name = to_lower(box.chassis.name);
  for (const std::string& key : {name, without_domain(name)})
    if (auto& entry = by_name_.try_emplace(key, number).first->second; entry != number)
      entry = none;
  boxes_.push_back(std::move(box));
  return number;
}

std::uint32_t LldpGraph::box_named(const std::string& name) const {
  if (name.empty()) return none;
  if (const auto exact = by_name_.find(to_lower(name)); exact != by_name_.end())
    return exact->second;
  const auto bare = by_name_.find(without_domain(to_lower(name)));
  if (bare == by_name_.end() || bare->second == none) return none;
  // Two names with different domains are different boxes.
  return to_lower(boxes_[bare->second].chassis.name) == bare->first ? bare->second : none;
}

std::uint32_t LldpGraph::box_of(const LldpChassis& chassis) {
  const std::uint32_t named = box_named(chassis.name);
  if (named != none && !boxes_[named].endpoints.empty()) return named;
  const std::pair key(to_lower(chassis.name), plain_id(chassis.id));
  if (!by_name_and_id_.contains(key)) by_name_and_id_[key] = add_box({.chassis = chassis});
  return by_name_and_id_[key];
}

LldpPort LldpGraph::port_on(std::uint32_t box, const std::string& name) const {
  for (const NodeId id : boxes_[box].endpoints)
    if (!name.empty() && topology_.node(id).device == name) return {name, id};
  return {name};
}

void LldpGraph::add_dump(const LldpDump& dump, std::vector<Neighbours>& reports) {
  NodeId endpoint = topology_.find_node(dump.owner).value_or(none);
  if (endpoint != none && !topology_.is_endpoint(endpoint)) endpoint = none;
  std::uint32_t box = endpoint != none ? hosts_[endpoint] : box_named(dump.owner);
  if (box == none) box = box_of(dump.self.id.empty() ? LldpChassis{.name = dump.owner} : dump.self);
  std::ranges::copy(dump.self.addresses, std::back_inserter(boxes_[box].chassis.addresses));
  for (const LldpNeighbour& neighbour : dump.neighbours) {
    const std::uint32_t far = box_of(neighbour.chassis);
    LldpCable cable{port_on(box, neighbour.local_port), port_on(far, neighbour.port)};
    if (endpoint != none) cable.near.endpoint = endpoint;
    reports.resize(boxes_.size());
    std::vector<LldpCable>& cables = reports[box][far];
    // A host's dump and its endpoint's may both list a cable.
    const auto same = std::ranges::find(cables, cable.far.name,
                                        [](const LldpCable& known) { return known.far.name; });
    if (same == cables.end())
      cables.push_back(std::move(cable));
    else if (endpoint != none)
      same->near.endpoint = endpoint;
  }
}

}  // namespace fabricscope::discovery
