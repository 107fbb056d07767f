#include "analysis/discovery/plane_joins.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "analysis/discovery/topology_edits.h"

namespace fabricscope::discovery {
namespace {

/// With four switches to a plane, one is then missed once in a hundred million times.
constexpr int most_join_traces = 64;

class PlaneJoins {
 public:
  explicit PlaneJoins(const TopologyData& data)
      : data_(data),
        first_plane_(std::ranges::min(data.links, {}, &Link::plane).plane),
        owners_(data.nodes.size()) {
    std::iota(owners_.begin(), owners_.end(), 0U);
    for (const Link& link : data.links) {
      note_end(link, link.a, link.a_address, link.b);
      note_end(link, link.b, link.b_address, link.a);
    }
  }

  /// For each node, the one that it is part of.
  std::vector<NodeId> find(PacedTracer& tracer) && {
    for (const auto& [node, target] : targets_) {
      const auto source = std::ranges::find_if(
          sources_, [dst = target.endpoint](NodeId other) { return other != dst; });
      if (source == sources_.end()) continue;
      for (int i = 0; i < most_join_traces && !joined_.contains(node); ++i) {
        const TraceRequest request{
            {*source, first_plane_}, target, static_cast<SourcePort>(first_source_port + i)};
        const Trace trace = tracer.trace({&request, 1}).front();
        if (trace.status == ProbeStatus::unsupported) return std::move(owners_);
        read(trace, target.plane);
      }
    }
    return std::move(owners_);
  }

 private:
  bool is_switch(NodeId node) const { return data_.nodes[node].kind == NodeKind::switch_node; }

  void note_end(const Link& link, NodeId node, const Address& address, NodeId far) {
    if (link.plane == first_plane_ && is_switch(node)) {
      entered_[address] = node;
    } else if (link.plane == first_plane_) {
      sources_.insert(node);
    } else if (!is_switch(node) && is_switch(far)) {
      left_[{link.plane, address}] = far;
      targets_.try_emplace(far, InterfaceRef{node, link.plane});
    }
  }

  void read(const Trace& trace, PlaneId plane) {
    if (trace.hops.size() < 2) return;
    const std::optional<Address>& before = trace.hops[trace.hops.size() - 2];
    const std::optional<Address>& last = trace.hops.back();
    if (!before || !last) return;
    const auto entered = entered_.find(*before);
    const auto left = left_.find({plane, *last});
    if (entered == entered_.end() || left == left_.end()) return;
    owners_[left->second] = entered->second;
    joined_.insert(left->second);
  }

  const TopologyData& data_;
  PlaneId first_plane_;
  std::vector<NodeId> owners_;
  /// The first plane's endpoints, and its switches by their addresses.
  std::set<NodeId> sources_;
  std::map<Address, NodeId> entered_;
  /// The switches of other planes, by the address of an endpoint's link to them, and one such
  /// endpoint for each.
  std::map<std::pair<PlaneId, Address>, NodeId> left_;
  std::map<NodeId, InterfaceRef> targets_;
  std::set<NodeId> joined_;
};

std::size_t count_unjoined_neighbours(const TopologyData& data, std::span<const NodeId> owners) {
  std::set<NodeId> neighbours;
  for (const Link& link : data.links)
    for (const auto& [near, far] : {std::pair(link.a, link.b), std::pair(link.b, link.a)})
      if (owners[near] != near && owners[far] == far &&
          data.nodes[far].kind == NodeKind::switch_node)
        neighbours.insert(far);
  return neighbours.size();
}

}  // namespace

std::size_t join_planes(PacedTracer& tracer, TopologyData& data, std::vector<TracedPath>& paths) {
  if (data.links.empty()) return 0;
  const std::vector<NodeId> owners = PlaneJoins(data).find(tracer);
  const std::size_t unjoined_count = count_unjoined_neighbours(data, owners);
  for (Link& link : data.links) {
    link.a = owners[link.a];
    link.b = owners[link.b];
  }
  for (TracedPath& path : paths)
    for (NodeId& node : path.nodes) node = owners[node];
  std::vector<NodeId> order(owners.size());
  std::iota(order.begin(), order.end(), 0U);
  const auto first_copy = std::stable_partition(order.begin(), order.end(),
                                                [&](NodeId id) { return owners[id] == id; });
  reorder_nodes(order, data, paths);
  data.nodes.resize(static_cast<std::size_t>(first_copy - order.begin()));
  return unjoined_count;
}

}  // namespace fabricscope::discovery
