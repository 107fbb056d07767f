#include "topologies/hardware/physical_switches.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/basics/error.h"
#include "model/basics/sort_unique.h"
#include "topologies/generators/builder.h"
#include "topologies/hardware/cables.h"
#include "topologies/hardware/switch_plan.h"
#include "topologies/routing/partitions.h"

namespace fabricscope {
namespace {

using generators::SwitchTree;

void check_physical_size(const Topology& logical, const SwitchPlan& plan) {
  std::uint64_t node_count = logical.node_count();
  std::uint64_t link_count = logical.link_count();
  for (const SwitchPlan::Clos& clos : plan.networks) {
    node_count += clos.tree.switch_count() - 1;
    link_count += clos.tree.link_count();
  }
  if (node_count > max_node_count || link_count > max_link_count)
    throw InputError(
        fmt::format("physical switches make {} nodes and {} links, and the limits are {} and {}; "
                    "raise radix or choose a smaller fabric",
                    node_count, link_count, max_node_count, max_link_count));
}

/// A tier is the distance from the nearest endpoint.
void renumber_layers(TopologyData& data) {
  for (Node& node : data.nodes) node.layer = node.kind == NodeKind::endpoint ? 0 : -1;
  for (int layer = 0, is_growing = 1; std::exchange(is_growing, 0) != 0; ++layer) {
    for (const Link& link : data.links) {
      for (const auto& [from, to] : {std::pair(link.a, link.b), std::pair(link.b, link.a)}) {
        if (data.nodes[from].layer != layer || data.nodes[to].layer >= 0) continue;
        data.nodes[to].layer = layer + 1;
        is_growing = 1;
      }
    }
  }
  for (Node& node : data.nodes) node.layer = std::max(node.layer, 0);
}

class Rewiring {
 public:
  Rewiring(const Topology& logical, const SwitchPlan& plan)
      : logical_(logical), data_(logical.data()), new_ids_(logical.node_count()) {
    std::vector<const SwitchPlan::Clos*> networks(logical.node_count());
    std::vector<const SwitchPlan::Box*> shared(logical.node_count());
    for (const SwitchPlan::Clos& clos : plan.networks) networks[clos.node] = &clos;
    for (const SwitchPlan::Box& box : plan.boxes)
      for (const NodeId id : box.nodes) shared[id] = box.nodes.size() > 1 ? &box : nullptr;

    data_.nodes.clear();
    for (NodeId id = 0; id < logical.node_count(); ++id) {
      new_ids_[id] = static_cast<NodeId>(data_.nodes.size());
      if (networks[id] != nullptr)
        add_clos_switches(*networks[id]);
      else if (shared[id] == nullptr)
        data_.nodes.push_back(logical.node(id));
      else if (shared[id]->nodes.front() == id)
        add_box();
      else
        new_ids_[id] = new_ids_[shared[id]->nodes.front()];
    }
    used_ports_.resize(data_.nodes.size());
    for (Link& link : data_.links) {
      link.name.clear();
      link.a = new_ids_[link.a];
      link.b = new_ids_[link.b];
    }
    for (const SwitchPlan::Box& box : plan.boxes)
      if (box.nodes.size() > 1) wire_box(box);
    for (const SwitchPlan::Clos& clos : plan.networks) {
      wire_leaves(clos);
      wire_inside(clos);
    }
    if (!plan.networks.empty()) renumber_layers(data_);
  }

  Topology finish() { return Topology(std::move(data_)); }

 private:
  void add_clos_switches(const SwitchPlan::Clos& clos) {
    const Node& whole = logical_.node(clos.node);
    for (std::size_t tier = 0; tier < clos.tree.tiers().size(); ++tier) {
      const std::string prefix = whole.name + "_" + clos.tree.name_prefix(tier);
      for (std::uint64_t number = 0; number < clos.tree.tiers()[tier].switch_count(); ++number)
        data_.nodes.push_back({.name = generators::numbered(prefix, number),
                               .kind = NodeKind::switch_node,
                               .domain = whole.domain.empty() ? whole.name : whole.domain});
    }
  }

  void add_box() {
    data_.nodes.push_back({.name = generators::numbered("switch", box_count_++),
                           .kind = NodeKind::switch_node,
                           .layer = 1});
  }

  /// Moves the tail of an arc.
  void plug(ArcId arc, NodeId node, std::uint32_t port) {
    Link& link = data_.links[link_of(arc)];
    const bool is_a = arc == forward_arc(link_of(arc));
    (is_a ? link.a : link.b) = node;
    (is_a ? link.a_port : link.b_port) = std::to_string(port);
    used_ports_[node] = std::max(used_ports_[node], port + 1);
  }

  void wire_box(const SwitchPlan::Box& box) {
    const NodeId id = new_ids_[box.nodes.front()];
    for (const NodeId part : box.nodes) {
      for (const ArcId arc : logical_.arcs_from(part)) {
        FABRICSCOPE_CHECK(arc == backward_arc(link_of(arc)));
        plug(arc, id, used_ports_[id]);
        routing::put_in_partition(data_, link_of(arc), logical_.node(part));
      }
    }
  }

  void wire_leaves(const SwitchPlan::Clos& clos) {
    for (const auto& [arc, port] : clos.ports) {
      const NodeId leaf = new_ids_[clos.node] + clos.tree.leaf_of(port);
      plug(arc, leaf, port % clos.tree.ports_per_leaf());
      if (!logical_.is_endpoint(logical_.head(arc))) continue;
      std::string& domain = data_.nodes[new_ids_[logical_.head(arc)]].domain;
      if (domain == logical_.node(clos.node).name) domain = data_.nodes[leaf].name;
    }
  }

  void wire_inside(const SwitchPlan::Clos& clos) {
    const auto& tiers = clos.tree.tiers();
    NodeId lower = new_ids_[clos.node];
    // The planes that each switch of a tier has below it.
    std::vector planes(tiers.front().switch_count(), logical_.planes_of(clos.node));
    for (std::size_t tier = 0; tier + 1 < tiers.size(); ++tier) {
      const NodeId upper = lower + static_cast<NodeId>(tiers[tier].switch_count());
      std::vector<std::vector<PlaneId>> planes_above(tiers[tier + 1].switch_count());
      std::vector<std::uint32_t> up_counts(planes.size());
      clos.tree.for_each_link(tier, [&](std::uint32_t below, std::uint32_t above) {
        const auto id = static_cast<LinkId>(data_.links.size());
        const PlaneId plane = planes[below][up_counts[below]++ % planes[below].size()];
        data_.links.push_back({.rate_gbps = clos.rate_gbps,
                               .role = std::string(SwitchTree::role_above(tier)),
                               .plane = plane});
        plug(forward_arc(id), lower + below, used_ports_[lower + below]);
        plug(backward_arc(id), upper + above, used_ports_[upper + above]);
        planes_above[above].push_back(plane);
      });
      for (auto& own : planes_above) sort_unique(own);
      planes = std::move(planes_above);
      lower = upper;
    }
  }

  const Topology& logical_;
  TopologyData data_;
  /// For a switch that becomes a Clos network, that of its first leaf.
  std::vector<NodeId> new_ids_;
  std::vector<std::uint32_t> used_ports_;
  std::uint32_t box_count_ = 0;
};

}  // namespace

Topology with_physical_switches(Topology logical) {
  const SwitchPlan plan = plan_switches(logical, cables_by_link(logical));
  const auto is_shared = [](const SwitchPlan::Box& box) { return box.nodes.size() > 1; };
  if (plan.networks.empty() && std::ranges::none_of(plan.boxes, is_shared)) return logical;
  check_physical_size(logical, plan);
  return Rewiring(logical, plan).finish();
}

}  // namespace fabricscope
