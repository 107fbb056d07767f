#include "sim/faults/fault_state.h"

#include <algorithm>

#include "model/basics/random.h"
#include "model/basics/sort_unique.h"

namespace fabricscope {

FaultState::FaultState(const Topology& topology, std::uint64_t seed)
    : topology_(topology),
      seed_(seed),
      arcs_(topology.arc_count()),
      nodes_(topology.node_count()),
      is_impaired_(topology.arc_count()) {}

std::vector<LinkId> FaultState::set(const Fault& fault, bool is_in_force) {
  std::vector<const Fault*>& here =
      fault.link ? on_links_[*fault.link] : on_nodes_[fault.node.value()];
  std::erase(here, &fault);
  if (is_in_force) here.push_back(&fault);
  if (fault.node) {
    NodeCondition& node = nodes_[*fault.node] = {};
    for (const Fault* other : here) other->kind->on_node.value().apply(*other, node);
  }
  std::vector<LinkId> links;
  for (const ArcId arc : arcs_of(fault, topology_)) links.push_back(link_of(arc));
  sort_unique(links);
  for (const LinkId link : links) update_link(link);
  return links;
}

void FaultState::update_link(LinkId link) {
  for (const ArcId id : {forward_arc(link), backward_arc(link)}) {
    const NodeCondition& head = nodes_[topology_.head(id)];
    arcs_[id] = {.down = head.down || nodes_[topology_.tail(id)].down,
                 .pause_fraction = head.pause_fraction};
  }
  if (const auto here = on_links_.find(link); here != on_links_.end())
    for (const Fault* fault : here->second)
      for (const ArcId id : arcs_of(*fault, topology_))
        fault->kind->on_link.value().apply(*fault, arcs_[id]);
  for (const ArcId id : {forward_arc(link), backward_arc(link)}) {
    is_impaired_[id] = arcs_[id] != ArcCondition() || nodes_[topology_.head(id)] != NodeCondition();
    impaired_.erase(id);
    if (is_impaired_[id]) impaired_.insert(id);
  }
}

double FaultState::loss_rate(ArcId id, NodeId dst) const {
  const NodeId node = topology_.head(id);
  const bool takes_in = node == dst || !topology_.forwards(node);
  return either(arcs_[id].loss_rate,
                takes_in ? nodes_[node].receive_loss_rate : nodes_[node].transit_loss_rate);
}

double FaultState::common_loss_rate(ArcId id) const {
  const NodeId node = topology_.head(id);
  const NodeCondition& head = nodes_[node];
  const bool has_two_roles = topology_.is_endpoint(node) && topology_.forwards(node);
  return either(arcs_[id].loss_rate,
                has_two_roles ? 0 : either(head.transit_loss_rate, head.receive_loss_rate));
}

bool FaultState::picks_flows(ArcId id) const {
  return has_blackhole(id) || loss_rate(id, topology_.head(id)) > common_loss_rate(id) ||
         loss_rate(id, topology_.tail(id)) > common_loss_rate(id);
}

double FaultState::capacity_fraction(ArcId id) const {
  const ArcCondition& arc = arcs_[id];
  const double kept = arc.rate_fraction * (1 - either(common_loss_rate(id), arc.pause_fraction));
  constexpr double rounding = 1e-12;
  return arc.down || kept < rounding ? 0 : kept;
}

bool FaultState::has_blackhole(ArcId id) const {
  return is_impaired(id) &&
         (arcs_[id].swallowed_fraction > 0 || nodes_[topology_.head(id)].swallowed_fraction > 0);
}

bool FaultState::swallows(ArcId id, const FlowKey& key) const {
  if (!has_blackhole(id)) return false;
  const std::uint64_t tuple = mix(mix(key.src, key.dst), mix(key.plane, key.sport));
  const NodeId node = topology_.head(id);
  return Random(mix(mix(seed_, link_of(id)), tuple)).chance(arcs_[id].swallowed_fraction) ||
         (node != key.dst &&
          Random(mix(mix(~seed_, node), tuple)).chance(nodes_[node].swallowed_fraction));
}

std::vector<LinkId> failed_from_start(std::span<const Fault> faults, const Topology& topology) {
  std::vector<LinkId> links;
  for (const Fault& fault : faults)
    if (is_there_from_start(fault) && fault.takes_links_down())
      for (const ArcId arc : arcs_of(fault, topology)) links.push_back(link_of(arc));
  sort_unique(links);
  return links;
}

}  // namespace fabricscope
