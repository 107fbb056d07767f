#include "sim/world/world.h"

#include <algorithm>
#include <utility>

#include "sim/faults/congestion.h"
#include "sim/flow/flow_model.h"
#include "sim/frame/frame_model.h"

namespace fabricscope {
namespace {

/// The turns that faults which come and go for good get, to free what is stuck.
constexpr std::uint64_t most_idle_changes = 4096;

/// Whether an arc is the only one by which an endpoint's own traffic enters or leaves its plane.
bool is_unavoidable(const Topology& topology, ArcId arc) {
  const auto is_in_plane = [&](ArcId other) {
    return topology.plane(other) == topology.plane(arc);
  };
  const auto is_only_link = [&](NodeId end) {
    return topology.is_endpoint(end) &&
           std::ranges::count_if(topology.arcs_from(end), is_in_plane) == 1;
  };
  return is_only_link(topology.tail(arc)) || is_only_link(topology.head(arc));
}

}  // namespace

World::World(Fabric fabric, const WorldOptions& options)
    : engine_(options.horizon),
      agenda_(engine_),
      state_(std::move(fabric), options),
      timeline_(agenda_, stream_seed(options.seed, SeedStream::spells),
                [this](const Fault& fault, bool begins) { on_fault(fault, begins); }),
      routes_(agenda_,
              [this] {
                has_new_routes_ = true;
                note_change();
              }),
      network_(options.network.model == ModelKind::frame ? make_frame_model(engine_, state_)
                                                         : make_flow_model(engine_, state_)) {}

void World::inject(std::span<const Fault> faults) {
  for (const Fault& fault : faults) timeline_.schedule(fault, now());
  engine_.advance_to(now());
}

void World::on_fault(const Fault& fault, bool begins) {
  network_->catch_up();
  const auto is_agent_down = [&] {
    return fault.node && state_.faults().node(*fault.node).agent_down;
  };
  const bool was_agent_down = is_agent_down();
  for (const LinkId link : state_.faults_.set(fault, begins)) {
    changed_links_.insert(link);
    follow_outage(link, fault);
  }
  if (const std::optional<NodeId> node = fault.node) {
    if (is_agent_down() && !was_agent_down) restarts_[*node] = {restarts(*node).count + 1, now()};
    slow_hosts_.erase(*node);
    if (state_.faults().node(*node).host_wait_ns > 0) slow_hosts_.insert(*node);
  }
  note_change();
}

void World::follow_outage(LinkId link, const Fault& fault) {
  const bool is_down = state_.faults().is_down(link);
  if (is_down == down_links_.contains(link)) return;
  const bool is_known = now() == Duration::zero() && is_there_from_start(fault);
  routes_.link_changed(link, is_down,
                       is_known ? now() : later_by(now(), fault.milliseconds(reconvergence_key)));
  down_links_.erase(link);
  if (!is_down) return;
  down_links_.insert(link);
  for (const ArcId arc : {forward_arc(link), backward_arc(link)})
    if (state_.has_counters_at(arc)) ++state_.readings.counters[arc].link_downs;
}

void World::note_change() {
  if (!std::exchange(is_publish_due_, true)) agenda_.at(now(), [this] { publish(); });
}

void World::publish() {
  is_publish_due_ = false;
  network_->catch_up();
  if (has_new_routes_) state_.avoid(routes_.avoided());
  if (state_.reweigh()) has_new_routes_ = true;
  const std::vector<LinkId> links(changed_links_.begin(), changed_links_.end());
  changed_links_.clear();
  network_->follow(links, std::exchange(has_new_routes_, false));
  for (const LinkId link : links) {
    for (const ArcId arc : {forward_arc(link), backward_arc(link)}) {
      follow_cross_flows(arc);
      const double fraction = state_.faults().capacity_fraction(arc);
      if (now() == Duration::zero()) best_fractions_[arc] = fraction;
      if (const auto best = best_fractions_.find(arc); best != best_fractions_.end())
        best->second = std::max(best->second, fraction);
    }
  }
}

void World::follow_cross_flows(ArcId arc) {
  const std::uint32_t flow_count = state_.faults().arc(arc).cross_flow_count;
  if (const auto load = cross_loads_.find(arc); load != cross_loads_.end()) {
    if (load->second.flow_count == flow_count) return;
    network_->stop(load->second.id);
    cross_loads_.erase(load);
  }
  if (flow_count == 0) return;
  const std::uint64_t seed = stream_seed(state_.options().seed, SeedStream::cross_flows);
  cross_loads_[arc] = {
      flow_count, network_->start({.paths = cross_paths(state_.healthy(), arc, flow_count, seed)})};
}

void World::send(std::span<const Flow> flows, FlowWatcher& watcher) {
  if (slow_hosts_.empty()) return network_->send(flows, watcher);
  const FaultState& faults = state_.faults();
  std::map<Duration, std::vector<Flow>> by_wait;
  for (const Flow& flow : flows)
    by_wait[from_ns(
                std::max(faults.node(flow.src).host_wait_ns, faults.node(flow.dst).host_wait_ns))]
        .push_back(flow);
  for (auto& [wait, waiting] : by_wait)
    engine_.after(wait,
                  [this, ready = std::move(waiting), &watcher] { network_->send(ready, watcher); });
}

void World::run_until(const std::function<bool()>& is_done, const std::function<bool()>& is_stuck) {
  std::uint64_t hopeful_at = agenda_.change_count();
  engine_.run([&] {
    if (is_done()) return true;
    const bool is_waiting = is_stuck();
    if (!is_waiting || now() <= timeline_.last_planned_change())
      hopeful_at = agenda_.change_count();
    return is_waiting && (agenda_.next_change() == never ||
                          agenda_.change_count() - hopeful_at > most_idle_changes);
  });
}

Readings& World::readings() {
  network_->catch_up();
  return state_.readings;
}

AgentRestarts World::restarts(NodeId node) const {
  const auto found = restarts_.find(node);
  return found == restarts_.end() ? AgentRestarts() : found->second;
}

Duration World::least_time(const ResourceTally& wire_bytes) const {
  const FabricResources& resources = state_.resources();
  double least_ns = 0;
  for (const ResourceId resource : wire_bytes.used()) {
    if (state_.dodges_queues() && !is_unavoidable(state_.topology(), resources.arc_of(resource)))
      continue;
    const auto best = best_fractions_.find(resource);
    const double fraction = best == best_fractions_.end() ? 1 : best->second;
    least_ns = std::max(least_ns, wire_bytes[resource] / (resources.capacity(resource) * fraction));
  }
  return from_ns(least_ns);
}

}  // namespace fabricscope
