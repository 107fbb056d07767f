#include "model/graph/topology.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "model/basics/error.h"
#include "model/basics/sort_unique.h"
#include "model/basics/text.h"
#include "model/graph/ip_address.h"

namespace fabricscope {
namespace {

void check_size(const TopologyData& data) {
  if (data.nodes.size() > max_node_count || data.links.size() > max_link_count)
    throw InputError(fmt::format("{} nodes and {} links are beyond the limits of {} and {}",
                                 data.nodes.size(), data.links.size(), max_node_count,
                                 max_link_count));
  if (data.physics.mtu_bytes == 0) throw InputError("mtu_bytes must be positive");
}

void name_links(TopologyData& data) {
  const auto ends = [](const Link& link) {
    return std::uint64_t{std::min(link.a, link.b)} << 32 | std::max(link.a, link.b);
  };
  struct Parallel {
    std::uint32_t count = 0;
    std::uint32_t seen = 0;
  };
  std::unordered_map<std::uint64_t, Parallel> groups(data.links.size());
  for (const Link& link : data.links) ++groups[ends(link)].count;
  for (Link& link : data.links) {
    FABRICSCOPE_CHECK(link.a < data.nodes.size() && link.b < data.nodes.size());
    Parallel& group = groups[ends(link)];
    const std::uint32_t number = group.seen++;
    if (!link.name.empty()) continue;
    link.name = data.nodes[link.a].name + "--" + data.nodes[link.b].name;
    if (group.count > 1) link.name += "#" + std::to_string(number);
  }
}

void respell_addresses(TopologyData& data) {
  const auto respell = [](Address& address) {
    if (!address.empty()) address = canonical_address(address);
  };
  for (Node& node : data.nodes) std::ranges::for_each(node.addresses, respell);
  for (Link& link : data.links) {
    respell(link.a_address);
    respell(link.b_address);
  }
}

void check_link(const Link& link) {
  if (link.a == link.b)
    throw InputError("link " + quote(link.name) + " joins a node to itself; remove it");
  // SimGrid aborts when a flow starts on a link with no capacity.
  if (!std::isfinite(link.rate_gbps) || link.rate_gbps <= 0)
    throw InputError("link " + quote(link.name) +
                     ": rate_gbps must be positive; model an outage with a link_down fault");
}

template <typename Item>
std::vector<std::uint32_t> sorted_by_name(const std::vector<Item>& items, std::string_view noun) {
  std::vector<std::pair<std::string_view, std::uint32_t>> names;
  names.reserve(items.size());
  for (std::uint32_t id = 0; id < items.size(); ++id) names.emplace_back(items[id].name, id);
  std::stable_sort(names.begin(), names.end(),
                   [](const auto& left, const auto& right) { return left.first < right.first; });
  std::vector<std::uint32_t> ids;
  ids.reserve(items.size());
  for (const auto& [name, id] : names) {
    if (name.empty()) throw InputError(fmt::format("a {} has an empty name; give it one", noun));
    if (std::any_of(name.begin(), name.end(), [](unsigned char letter) { return letter < ' '; }))
      throw InputError(
          fmt::format("the {} name {} holds a control character; remove it", noun, quote(name)));
    if (!ids.empty() && items[ids.back()].name == name)
      throw InputError(fmt::format("two {}s are both named {}; rename one", noun, quote(name)));
    ids.push_back(id);
  }
  return ids;
}

template <typename Item>
std::optional<std::uint32_t> find_by_name(const std::vector<Item>& items,
                                          const std::vector<std::uint32_t>& sorted,
                                          std::string_view name) {
  const auto found = std::partition_point(sorted.begin(), sorted.end(),
                                          [&](std::uint32_t id) { return items[id].name < name; });
  if (found == sorted.end() || items[*found].name != name) return std::nullopt;
  return *found;
}

template <typename Item>
[[noreturn]] void fail_unknown(const std::vector<Item>& items, std::string_view noun,
                               std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const Item& item : items) names.push_back(item.name);
  throw InputError(
      fmt::format("the fabric has no {} {}", noun, quote(name)) +
      (names.empty() ? "" : fmt::format("; did you mean {}?", quote(nearest(name, names)))));
}

/// The node of this name, or else the endpoints that `SERVER` or `SERVER/DEVICE` stands for.
std::vector<NodeId> nodes_called(const Topology& topology, std::string_view place) {
  if (const auto id = topology.find_node(place)) return {*id};
  std::vector<NodeId> found;
  for (const NodeId id : topology.endpoints()) {
    const Node& node = topology.node(id);
    if (node.server.empty() || !place.starts_with(node.server)) continue;
    const std::string_view rest = place.substr(node.server.size());
    if (rest.empty() || (rest.size() > 1 && rest[0] == '/' && rest.substr(1) == node.device))
      found.push_back(id);
  }
  return found;
}

}  // namespace

Topology::Topology(TopologyData data) : data_(std::move(data)) {
  check_size(data_);
  nodes_by_name_ = sorted_by_name(data_.nodes, "node");
  name_links(data_);
  respell_addresses(data_);
  for (const Link& item : data_.links) check_link(item);
  links_by_name_ = sorted_by_name(data_.links, "link");
  for (NodeId id = 0; id < node_count(); ++id) {
    if (is_endpoint(id))
      endpoints_.push_back(id);
    else
      data_.nodes[id].forwards = true;
    forwards_.push_back(node(id).forwards ? 1 : 0);
  }
  index_arcs();
}

void Topology::index_arcs() {
  first_arc_.assign(node_count() + 1, 0);
  for (const Link& item : data_.links) {
    heads_.push_back(item.b);
    heads_.push_back(item.a);
    planes_.push_back(item.plane);
    ++first_arc_[item.a + 1];
    ++first_arc_[item.b + 1];
  }
  std::partial_sum(first_arc_.begin(), first_arc_.end(), first_arc_.begin());
  std::vector<std::uint32_t> next = first_arc_;
  arcs_.resize(arc_count());
  for (ArcId arc = 0; arc < arc_count(); ++arc) arcs_[next[tail(arc)]++] = arc;
}

std::uint32_t Topology::switch_count() const {
  return node_count() - static_cast<std::uint32_t>(endpoints_.size());
}

std::vector<PlaneId> Topology::planes_of(NodeId id) const {
  std::vector<PlaneId> planes;
  for (const ArcId arc : arcs_from(id)) planes.push_back(plane(arc));
  sort_unique(planes);
  return planes;
}

const std::string& Topology::head_port(ArcId arc) const {
  const Link& item = link(link_of(arc));
  return head(arc) == item.a ? item.a_port : item.b_port;
}

const Address& Topology::head_address(ArcId arc) const {
  const Link& item = link(link_of(arc));
  return head(arc) == item.a ? item.a_address : item.b_address;
}

std::optional<NodeId> Topology::find_node(std::string_view name) const {
  return find_by_name(data_.nodes, nodes_by_name_, name);
}

std::optional<LinkId> Topology::find_link(std::string_view name) const {
  return find_by_name(data_.links, links_by_name_, name);
}

NodeId Topology::node_named(std::string_view name) const {
  const std::vector<NodeId> adapters = nodes_called(*this, name);
  if (adapters.empty()) fail_unknown(data_.nodes, "node", name);
  if (adapters.size() > 1)
    throw InputError(fmt::format("{} has {} adapters; name one, such as {}", quote(name),
                                 adapters.size(), quote(node(adapters.front()).name)));
  return adapters.front();
}

NodeId Topology::endpoint_named(std::string_view name) const {
  const NodeId id = node_named(name);
  if (!is_endpoint(id)) throw InputError(quote(name) + " is a switch; name an endpoint");
  return id;
}

std::vector<NodeId> Topology::endpoints_named(std::string_view name) const {
  std::vector<NodeId> adapters = nodes_called(*this, name);
  if (adapters.size() > 1) return adapters;
  return {endpoint_named(name)};
}

LinkId Topology::link_named(std::string_view name) const {
  if (const auto id = find_link(name)) return *id;
  // A node's own name may hold a double dash, so every one is tried as the separator.
  for (auto at = name.find("--"); at != std::string_view::npos; at = name.find("--", at + 1)) {
    const std::vector<NodeId> from = nodes_called(*this, trim(name.substr(0, at)));
    const std::vector<NodeId> to = nodes_called(*this, trim(name.substr(at + 2)));
    std::vector<std::string> joining;
    for (const NodeId id : from)
      for (const ArcId arc : arcs_from(id))
        if (std::ranges::binary_search(to, head(arc))) joining.push_back(link(link_of(arc)).name);
    if (joining.size() == 1) return *find_link(joining.front());
    if (joining.size() > 1)
      throw InputError(fmt::format("{} is ambiguous: {} links join these nodes; name one of {}",
                                   quote(name), joining.size(), join(joining, ", ")));
  }
  fail_unknown(data_.links, "link", name);
}

}  // namespace fabricscope
