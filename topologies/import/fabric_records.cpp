#include "topologies/import/fabric_records.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/graph/adapters.h"

namespace fabricscope {
namespace {

std::vector<bool> with_role(const std::vector<DeviceRole>& roles, DeviceRole role) {
  std::vector<bool> marks(roles.size());
  for (std::size_t id = 0; id < roles.size(); ++id) marks[id] = roles[id] == role;
  return marks;
}

}  // namespace

std::string quote_port(std::string_view device, std::string_view port) {
  return port.empty() ? quote(device) : quote(device) + " port " + quote(port);
}

void FabricRecords::check_room(std::size_t count, std::uint64_t limit, std::string_view what,
                               std::uint64_t line) const {
  if (count >= limit)
    throw InputError(fmt::format("{}{}: the fabric is beyond the limit of {} {}; give a part of it",
                                 file_name_, line > 0 ? fmt::format(":{}", line) : "", limit,
                                 what));
}

NodeId FabricRecords::add_device(Node node, DeviceRole role, std::uint64_t line) {
  check_room(data_.nodes.size(), max_node_count, "nodes", line);
  const bool is_endpoint = role == DeviceRole::host || role == DeviceRole::adapter;
  node.kind = is_endpoint ? NodeKind::endpoint : NodeKind::switch_node;
  data_.nodes.push_back(std::move(node));
  roles_.push_back(role);
  return static_cast<NodeId>(data_.nodes.size() - 1);
}

void FabricRecords::add_cable(Link link, std::uint64_t line) {
  check_room(cable_count_++, max_link_count, "links", line);
  if (link.a != link.b) return data_.links.push_back(std::move(link));
  loopbacks_.push_back(quote_port(data_.nodes[link.a].name, link.a_port) +
                       (line > 0 ? fmt::format(" (line {})", line) : ""));
}

void FabricRecords::warn(std::string_view text, std::span<const std::string> items,
                         std::string_view remedy) const {
  constexpr std::size_t most_shown = 8;
  if (items.empty()) return;
  const auto shown = items.first(std::min(items.size(), most_shown));
  const std::size_t hidden = items.size() - shown.size();
  log_warning(fmt::format("{}: {}: {}{}{}{}", file_name_, text, join(shown, ", "),
                          hidden > 0 ? fmt::format(" and {} more", hidden) : "",
                          remedy.empty() ? "" : "; ", remedy));
}

void FabricRecords::leave_out(DeviceRole role, std::string_view singular, std::string_view plural) {
  std::vector<std::string> names;
  for (NodeId id = 0; id < roles_.size(); ++id)
    if (roles_[id] == role) names.push_back(quote(data_.nodes[id].name));
  if (names.empty()) return;
  const std::size_t link_count = data_.links.size();
  remove_nodes(data_, with_role(roles_, role));
  std::erase(roles_, role);
  warn(fmt::format("left out {}, with {}", count_of(names.size(), singular, plural),
                   count_of(link_count - data_.links.size(), "link")),
       names);
}

void FabricRecords::warn_of_repeated_ports(const Topology& topology) const {
  const auto port_of = [&](ArcId arc) -> std::string_view {
    return topology.head_port(opposite(arc));
  };
  std::vector<std::string> ports;
  for (const auto& [first, second] : arcs_in_one_port(topology, port_of))
    if (topology.plane(first) == topology.plane(second))
      ports.push_back(quote_port(topology.node(topology.tail(first)).name, port_of(first)));
  warn("these ports have more than one cable", ports, "unless they are shared, correct the file");
}

Topology FabricRecords::build(bool may_lack_endpoints) && {
  warn("left out " + count_of(loopbacks_.size(), "loopback cable"), loopbacks_);
  leave_out(DeviceRole::placeholder, "placeholder for uncabled ports",
            "placeholders for uncabled ports");
  leave_out(DeviceRole::switch_part, "aggregation node inside a switch",
            "aggregation nodes inside switches");
  split_into_adapters(data_, with_role(roles_, DeviceRole::host));
  try {
    Topology topology(std::move(data_));
    if (topology.endpoints().empty() && !may_lack_endpoints)
      throw InputError(fmt::format(
          "the file lists {} and no endpoint; add the hosts, or mark which devices are hosts",
          count_of(topology.switch_count(), "switch", "switches")));
    warn_of_repeated_ports(topology);
    return topology;
  } catch (const InputError& error) {
    throw InputError(file_name_ + ": " + error.what());
  }
}

}  // namespace fabricscope
