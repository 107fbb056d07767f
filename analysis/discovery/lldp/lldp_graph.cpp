#include "analysis/discovery/lldp/lldp_graph.h"

#include <algorithm>
#include <cctype>

#include "analysis/discovery/host_names.h"
#include "model/basics/text.h"

namespace fabricscope::discovery {
namespace {

/// Vendors punctuate MAC addresses in different ways.
std::string plain_id(const std::string& id) {
  std::string plain = to_lower(id);
  std::erase_if(plain, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return plain;
}

/// How well a device's own name for a port fits what its neighbour hears.
int port_likeness(const HeardPort& own, const HeardPort& heard) {
  if (own.own.empty()) return 0;
  if (own.own == heard.advertised || own.own == heard.description) return 2;
  return !heard.advertised.empty() && port_numbers(own.own) == port_numbers(heard.advertised);
}

/// Adds to each cable what its far end says of it. Both lists run the same way.
void join_reports(std::vector<LldpCable>& cables, std::vector<LldpCable> from_far_end) {
  std::vector<bool> is_joined(cables.size());
  for (int wanted = 4; wanted >= 0; --wanted) {
    for (std::size_t index = 0; index < cables.size(); ++index) {
      LldpCable& cable = cables[index];
      // With nothing alike, only the last cable of each list can be the same.
      if (is_joined[index] || (wanted == 0 && std::ranges::count(is_joined, false) > 1)) continue;
      const auto same = std::ranges::find_if(from_far_end, [&](const LldpCable& other) {
        return port_likeness(cable.near.names, other.near.names) +
                   port_likeness(other.far.names, cable.far.names) >=
               wanted;
      });
      if (same == from_far_end.end()) continue;
      cable.near.names.advertised = same->near.names.advertised;
      cable.near.names.description = same->near.names.description;
      if (cable.near.name.empty()) cable.near.name = same->near.name;
      if (cable.near.endpoint == none) cable.near.endpoint = same->near.endpoint;
      cable.far.names.own = same->far.names.own;
      if (!same->far.name.empty()) cable.far.name = same->far.name;
      if (same->far.endpoint != none) cable.far.endpoint = same->far.endpoint;
      is_joined[index] = true;
      from_far_end.erase(same);
    }
  }
}

std::vector<LldpCable> turned_round(std::vector<LldpCable> cables) {
  for (LldpCable& cable : cables) std::swap(cable.near, cable.far);
  return cables;
}

}  // namespace

LldpGraph::LldpGraph(const LldpRecords& records, const Topology& topology)
    : topology_(topology), hosts_(topology.node_count(), none) {
  std::map<std::string, std::uint32_t> by_server;
  for (const NodeId id : topology.endpoints()) {
    const std::string& name = host_name(topology.node(id));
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

  // The two ends may spell a port differently, so count the cables at the end that hears more.
  reports.resize(boxes_.size());
  cables_.resize(boxes_.size());
  for (std::uint32_t box = 0; box < reports.size(); ++box) {
    for (const auto& [far, cables] : reports[box]) {
      if (far == box || cables.size() <= cables_[box][far].size()) continue;
      cables_[box][far] = cables;
      if (const auto back = reports[far].find(box); back != reports[far].end())
        join_reports(cables_[box][far], turned_round(back->second));
      cables_[far][box] = turned_round(cables_[box][far]);
    }
  }
}

std::uint32_t LldpGraph::add_box(LldpBox box) {
  const auto number = static_cast<std::uint32_t>(boxes_.size());
  const std::string name = to_lower(box.chassis.name);
  for (const std::string& key : {name, bare_name(name)})
    if (auto& entry = by_name_.try_emplace(key, number).first->second; entry != number)
      entry = none;
  boxes_.push_back(std::move(box));
  return number;
}

std::uint32_t LldpGraph::box_named(const std::string& name) const {
  if (name.empty()) return none;
  if (const auto exact = by_name_.find(to_lower(name)); exact != by_name_.end())
    return exact->second;
  const auto bare = by_name_.find(bare_name(name));
  if (bare == by_name_.end() || bare->second == none) return none;
  // Two names with different domains are different boxes.
  return to_lower(boxes_[bare->second].chassis.name) == bare->first ? bare->second : none;
}

std::uint32_t LldpGraph::box_of(const LldpChassis& chassis) {
  const std::uint32_t named = box_named(chassis.name);
  if (named != none && !boxes_[named].endpoints.empty()) return named;
  const std::pair key(to_lower(chassis.name), plain_id(chassis.id));
  if (!by_name_and_id_.contains(key)) by_name_and_id_[key] = add_box({.chassis = chassis});
  // Not every neighbour hears the addresses.
  std::vector<Address>& addresses = boxes_[by_name_and_id_[key]].chassis.addresses;
  if (addresses.empty()) addresses = chassis.addresses;
  return by_name_and_id_[key];
}

LldpPort LldpGraph::port_on(std::uint32_t box, const std::string& name, HeardPort names) const {
  for (const NodeId id : boxes_[box].endpoints)
    if (!name.empty() && topology_.node(id).device == name) return {name, id, std::move(names)};
  return {name, none, std::move(names)};
}

void LldpGraph::add_dump(const LldpDump& dump, std::vector<Neighbours>& reports) {
  NodeId endpoint = topology_.find_node(dump.owner).value_or(none);
  if (endpoint != none && !topology_.is_endpoint(endpoint)) endpoint = none;
  std::uint32_t box = endpoint != none ? hosts_[endpoint] : box_named(dump.owner);
  if (box == none) box = box_of(dump.self.id.empty() ? LldpChassis{.name = dump.owner} : dump.self);
  std::ranges::copy(dump.self.addresses, std::back_inserter(boxes_[box].chassis.addresses));
  for (const LldpNeighbour& neighbour : dump.neighbours) {
    const std::uint32_t far = box_of(neighbour.chassis);
    LldpCable cable{port_on(box, neighbour.local_port, {.own = neighbour.local_port}),
                    port_on(far, neighbour.port, neighbour.names)};
    if (endpoint != none) cable.near.endpoint = endpoint;
    reports.resize(boxes_.size());
    std::vector<LldpCable>& cables = reports[box][far];
    // A host's dump and its endpoint's may both list a cable.
    const auto same = std::ranges::find_if(cables, [&](const LldpCable& known) {
      if (known.far.name != cable.far.name) return false;
      if (known.near.endpoint != none && cable.near.endpoint != none)
        return known.near.endpoint == cable.near.endpoint;
      return known.near.name == cable.near.name || known.near.name.empty() ||
             cable.near.name.empty();
    });
    if (same == cables.end())
      cables.push_back(std::move(cable));
    else if (endpoint != none)
      same->near.endpoint = endpoint;
  }
}

}  // namespace fabricscope::discovery
