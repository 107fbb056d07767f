#include "topologies/import/hccl/rank_graph.h"

#include <algorithm>

#include "model/basics/error.h"
#include "model/basics/sort_unique.h"
#include "model/basics/text.h"
#include "topologies/import/hccl/attributes.h"
#include "topologies/import/hccl/fields.h"

namespace fabricscope::hccl {
namespace {

std::optional<std::uint32_t> number_on(const Link& link, std::string_view key) {
  const auto number = parse_integer(attribute(link.attributes, key));
  if (!number || *number < 0 || *number > UINT32_MAX) return std::nullopt;
  return static_cast<std::uint32_t>(*number);
}

std::vector<std::string> comma_list(std::string_view text) {
  if (text.empty()) return {};
  const std::vector<std::string_view> pieces = split(text, ',');
  return {pieces.begin(), pieces.end()};
}

std::vector<ArcId> arcs_on_layer(const Topology& topology, NodeId rank, std::uint32_t layer) {
  std::vector<ArcId> arcs;
  for (const ArcId arc : topology.arcs_from(rank))
    if (number_on(topology.link(link_of(arc)), "net_layer") == layer) arcs.push_back(arc);
  return arcs;
}

Interface interface_at_head(const Topology& topology, ArcId arc) {
  return {topology.head_address(arc), comma_list(topology.head_port(arc)),
          attribute(topology.link(link_of(arc)).attributes, "position")};
}

void describe_links(const Topology& topology, NetInstance& instance) {
  std::map<std::uint32_t, TopoInstance> parts;
  for (const NodeId rank : instance.ranks) {
    for (const ArcId arc : arcs_on_layer(topology, rank, instance.layer)) {
      const Link& link = topology.link(link_of(arc));
      if (!topology.is_endpoint(topology.head(arc))) instance.fabrics.push_back(topology.head(arc));
      const std::uint32_t id = number_on(link, "topo_instance_id").value_or(0);
      TopoInstance& part = parts[id];
      if (part.ranks.empty()) part = {id, attribute(link.attributes, "topo_type")};
      if (part.ranks.empty() || part.ranks.back() != rank) part.ranks.push_back(rank);
    }
  }
  sort_unique(instance.fabrics);
  for (auto& [id, part] : parts) instance.topo_instances.push_back(std::move(part));
}

}  // namespace

RankGraph::RankGraph(std::shared_ptr<const Topology> topology) : topology_(std::move(topology)) {
  for (std::uint32_t layer = 0; layer <= max_layer; ++layer) add_layer(layer);
  if (layers_.empty())
    throw InputError(
        "this fabric has no HCCL layers; give a rank table 2.0 with --hccl-topo, an HCCL topology "
        "file, or a fresh export of either");
}

void RankGraph::add_layer(std::uint32_t number) {
  const std::string id_key = level_key(number, "net_instance_id");
  Layer layer;
  std::map<std::string_view, std::size_t> instance_of_id;
  for (const NodeId rank : topology_->endpoints()) {
    const Attributes& attributes = topology_->node(rank).attributes;
    const auto id = attributes.find(id_key);
    if (id == attributes.end()) continue;
    const auto [entry, is_new] = instance_of_id.try_emplace(id->second, layer.instances.size());
    if (is_new)
      layer.instances.push_back(
          {number, id->second, attribute(attributes, level_key(number, "net_type"))});
    layer.instances[entry->second].ranks.push_back(rank);
    layer.instance_of_rank[rank] = entry->second;
  }
  for (NetInstance& instance : layer.instances) describe_links(*topology_, instance);
  if (!layer.instances.empty()) layers_[number] = std::move(layer);
}

std::vector<std::uint32_t> RankGraph::layers() const {
  std::vector<std::uint32_t> numbers;
  numbers.reserve(layers_.size());
  for (const auto& [number, layer] : layers_) numbers.push_back(number);
  return numbers;
}

std::span<const NetInstance> RankGraph::instances(std::uint32_t layer) const {
  const auto found = layers_.find(layer);
  if (found == layers_.end()) return {};
  return found->second.instances;
}

const NetInstance* RankGraph::instance_of(NodeId rank, std::uint32_t layer) const {
  const auto found = layers_.find(layer);
  if (found == layers_.end()) return nullptr;
  const auto entry = found->second.instance_of_rank.find(rank);
  if (entry == found->second.instance_of_rank.end()) return nullptr;
  return &found->second.instances[entry->second];
}

std::vector<RankPath> RankGraph::paths(std::uint32_t layer, NodeId src, NodeId dst) const {
  if (src == dst) return {};
  const Topology& graph = *topology_;
  const std::vector<ArcId> far_arcs = arcs_on_layer(graph, dst, layer);
  std::vector<RankPath> paths;
  for (const ArcId out : arcs_on_layer(graph, src, layer)) {
    if (graph.head(out) == dst) paths.push_back(path_over(layer, out, out));
    if (graph.is_endpoint(graph.head(out))) continue;
    for (const ArcId far : far_arcs)
      if (graph.head(far) == graph.head(out) && graph.plane(far) == graph.plane(out))
        paths.push_back(path_over(layer, out, opposite(far)));
  }
  std::ranges::stable_sort(paths, {}, &RankPath::fabric);
  return paths;
}

RankPath RankGraph::path_over(std::uint32_t layer, ArcId first, ArcId last) const {
  const Link& link = topology_->link(link_of(first));
  RankPath path{.layer = layer,
                .links = {link_of(first)},
                .via_local_id = number_on(link, "via_local_id"),
                .protocols = comma_list(attribute(link.attributes, "protocols")),
                .direction = "BOTH",
                .hop_count = number_on(link, "hop_count").value_or(1),
                .source = interface_at_head(*topology_, opposite(first)),
                .target = interface_at_head(*topology_, last)};
  if (attribute(link.attributes, "direction") == "SEND_ONLY")
    path.direction = topology_->tail(first) == link.a ? "SEND_ONLY" : "RECV_ONLY";
  if (first == last) return path;
  path.links.push_back(link_of(last));
  path.fabric = topology_->head(first);
  const auto far = comma_list(attribute(topology_->link(link_of(last)).attributes, "protocols"));
  std::erase_if(path.protocols,
                [&](const std::string& name) { return std::ranges::count(far, name) == 0; });
  return path;
}

}  // namespace fabricscope::hccl
