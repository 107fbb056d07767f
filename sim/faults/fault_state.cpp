#include "sim/faults/fault_state.h"

#include <algorithm>

#include "model/basics/random.h"
#include "model/basics/sort_unique.h"

namespace fabricscope {
namespace {

/// Time is cut into slots of a burst's length, each of which is a burst with the loss rate's
/// chance.
double share_in_bursts(const Fault& fault, std::uint64_t seed, Duration start, Duration length) {
  constexpr int sample_count = 1000;
  int lost_count = 0;
  for (int sample = 0; sample < sample_count; ++sample) {
    const auto slot = (start + length / sample_count * sample) / Duration(fault.burst);
    lost_count += Random(mix(seed, slot)).chance(fault.loss_rate) ? 1 : 0;
  }
  return static_cast<double>(lost_count) / sample_count;
}

}  // namespace

FaultState::FaultState(const Topology& topology, std::uint64_t seed)
    : topology_(topology),
      seed_(seed),
      arcs_(topology.arc_count()),
      nodes_(topology.node_count()) {}

void FaultState::begin(std::uint64_t id, const Fault& fault) {
  std::vector<ArcId> arcs = arcs_of(fault, topology_);
  if (fault.kind == FaultKind::switch_down)
    for (const ArcId arc : topology_.arcs_from(fault.node.value())) arcs.push_back(arc);
  const auto [place, is_new] =
      active_.try_emplace(id, ActiveFault{fault, std::move(arcs), fault.loss_rate});
  if (is_new) apply(place->second);
}

void FaultState::end(std::uint64_t id) {
  clear();
  active_.erase(id);
  apply_all();
}

void FaultState::cover_span(Duration start, Duration length) {
  bool has_bursts = false;
  for (auto& [id, active] : active_) {
    if (active.fault.burst == std::chrono::nanoseconds::zero()) continue;
    active.loss_rate = share_in_bursts(active.fault, mix(seed_, id), start, length);
    has_bursts = true;
  }
  if (!has_bursts) return;
  clear();
  apply_all();
}

bool FaultState::swallows(ArcId id, const FlowKey& key) const {
  if (!arcs_[id].has_blackhole) return false;
  return std::ranges::any_of(active_, [&](const auto& entry) {
    const auto& [fault, arcs, loss_rate] = entry.second;
    if (fault.kind != FaultKind::blackhole || fault.node == key.dst) return false;
    const std::uint64_t tuple = mix(mix(key.src, key.dst), mix(key.plane, key.sport));
    return std::ranges::find(arcs, id) != arcs.end() &&
           Random(mix(mix(seed_, entry.first), tuple)).chance(fault.flow_fraction);
  });
}

std::vector<LinkId> FaultState::failed_links() const {
  std::vector<LinkId> links;
  for (const auto& [id, active] : active_)
    if (takes_links_down(active.fault.kind))
      for (const ArcId arc : active.arcs) links.push_back(link_of(arc));
  sort_unique(links);
  return links;
}

std::vector<ArcId> FaultState::affected_arcs() const {
  std::vector<ArcId> arcs;
  for (const auto& [id, active] : active_)
    arcs.insert(arcs.end(), active.arcs.begin(), active.arcs.end());
  sort_unique(arcs);
  return arcs;
}

void FaultState::clear() {
  for (const auto& [id, active] : active_) {
    for (const ArcId arc : active.arcs) arcs_[arc] = {};
    if (active.fault.node) nodes_[*active.fault.node] = {};
  }
}

void FaultState::apply_all() {
  for (const auto& [id, active] : active_) apply(active);
}

void FaultState::apply(const ActiveFault& active) {
  const Fault& fault = active.fault;
  const FaultKind kind = fault.kind;
  for (const ArcId id : active.arcs) {
    ArcCondition& arc = arcs_[id];
    if (takes_links_down(kind)) arc.down = true;
    if (kind == FaultKind::blackhole) arc.has_blackhole = true;
    if (kind == FaultKind::link_loss) arc.loss_rate = either(arc.loss_rate, active.loss_rate);
    if (kind == FaultKind::link_delay) arc.extra_delay_ns += to_ns(fault.extra_delay);
    if (kind == FaultKind::link_degrade) arc.rate_fraction *= fault.rate_fraction;
    if (kind == FaultKind::pfc_storm)
      arc.pause_fraction = either(arc.pause_fraction, fault.pause_fraction);
  }
  if (!fault.node) return;
  NodeCondition& node = nodes_[*fault.node];
  if (kind == FaultKind::agent_restart) node.agent_down = true;
  if (kind == FaultKind::host_slow) node.host_wait_ns += to_ns(fault.extra_delay);
  if (kind == FaultKind::switch_loss)
    node.transit_loss_rate = either(node.transit_loss_rate, fault.loss_rate);
  if (kind == FaultKind::endpoint_loss)
    node.receive_loss_rate = either(node.receive_loss_rate, fault.loss_rate);
}

}  // namespace fabricscope
