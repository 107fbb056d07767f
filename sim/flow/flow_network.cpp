#include "sim/flow/flow_network.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/basics/error.h"

namespace fabricscope::sharing {
namespace {

/// Whether a flow may be dealt over next hops, planes or the ports of a group, or be sent again for
/// an endpoint that forwards.
bool needs_weights(const Topology& topology) {
  const auto splits = [&](const Link& link) {
    return link.plane != topology.link(0).plane ||
           (link.a_port + link.b_port).find(',') != std::string::npos;
  };
  const auto forwards = [&](NodeId endpoint) { return topology.forwards(endpoint); };
  return topology.data().routing.spray || std::ranges::any_of(topology.endpoints(), forwards) ||
         std::ranges::any_of(topology.data().links, splits);
}

}  // namespace

FlowNetwork::FlowNetwork(Engine& engine, const FabricState& state)
    : engine_(engine),
      state_(state),
      streams_(make_sharing()),
      launcher_(state, *streams_, table_),
      toll_(engine),
      loss_cost_(state),
      backlog_(state) {
  for (const ArcId arc : state.faults().impaired_arcs()) take_on(arc);
}

std::unique_ptr<Sharing> FlowNetwork::make_sharing() {
  const NetworkOptions& options = state_.options().network;
  const auto on_drained = [this](StreamId stream) { finish(stream); };
  return options.kind == SharingKind::fast
             ? make_fast_sharing(engine_, options.tolerance, on_drained)
             : make_stock_sharing(engine_, needs_weights(state_.topology()), on_drained);
}

void FlowNetwork::send(std::span<const Flow> flows, FlowWatcher& watcher) {
  std::vector<FlowTable::Index> indices;
  indices.reserve(flows.size());
  loss_cost_.begin_wave();
  for (const Flow& flow : flows) {
    FABRICSCOPE_CHECK(flow.src != flow.dst);
    backlog_.begin(flow.src, engine_.now());
    indices.push_back(
        table_.insert({flow, &watcher, wire_bytes_of(flow, state_.topology().physics())}));
  }
  launch(std::move(indices));
}

std::uint32_t FlowNetwork::start(const SteadyLoad& load) {
  const auto id = static_cast<std::uint32_t>(launcher_.endless_groups.size());
  EndlessGroup& group = launcher_.endless_groups.emplace_back();
  std::vector<FlowTable::Index> indices;
  for (Flow flow : load.flows) {
    if (load.sender_gbps && !group.limits.contains(flow.src))
      group.limits[flow.src] = streams_->add_resource(*load.sender_gbps / 8);
    flow.tag = id;
    indices.push_back(table_.insert({flow, nullptr, 1}));
  }
  const Topology& topology = state_.topology();
  for (const Path& path : load.paths) {
    const Flow flow{topology.tail(path.at(0)), topology.head(path.back()), 0, id};
    indices.push_back(table_.insert({flow, nullptr, 1}));
    group.paths[indices.back()] = path;
  }
  launch(std::move(indices));
  return id;
}

void FlowNetwork::stop(std::uint32_t id) {
  const auto belongs = [&](const LiveFlow& live) {
    return live.watcher == nullptr && live.flow.tag == id;
  };
  std::vector<FlowTable::Index> indices;
  for (StreamId stream = 0; stream < table_.stream_limit(); ++stream)
    if (table_.is_used(stream) && belongs(table_.first(stream))) interrupt(stream, indices);
  std::erase_if(launcher_.stalls, [&](const auto& stall) {
    if (belongs(table_[stall.index])) indices.push_back(stall.index);
    return belongs(table_[stall.index]);
  });
  for (const FlowTable::Index index : indices) table_.erase(index);
  launcher_.endless_groups[id] = {};
}

/// The flows that a change concerns start afresh, so that each stream has one set of conditions.
void FlowNetwork::follow(std::span<const LinkId> links, bool has_new_routes) {
  std::vector<bool> is_changed(state_.topology().link_count());
  for (const LinkId link : links) is_changed[link] = true;
  const auto has_changed = [&](const Share& share) {
    return link_of(share.resource) < is_changed.size() && is_changed[link_of(share.resource)];
  };
  std::vector<FlowTable::Index> indices;
  for (const FlowLauncher::Stall& stall : std::exchange(launcher_.stalls, {})) {
    indices.push_back(stall.index);
    LiveFlow& live = table_[stall.index];
    if (live.watcher == nullptr) continue;
    live.has_stalled = true;
    live.watcher->stalled(false);
    if (stall.arc) toll_.leave(*live.watcher, *stall.arc);
  }
  for (StreamId stream = 0; stream < table_.stream_limit(); ++stream)
    if (table_.is_used(stream) &&
        (has_new_routes || std::ranges::any_of(streams_->shares(stream), has_changed)))
      interrupt(stream, indices);

  for (const LinkId link : links)
    for (const ArcId arc : {forward_arc(link), backward_arc(link)}) take_on(arc);
  if (has_new_routes) launcher_.finder.set_routes(state_.routed().paths);
  launch(std::move(indices));
}

void FlowNetwork::take_on(ArcId arc) {
  const double capacity = state_.resources().capacity(arc) * state_.faults().capacity_fraction(arc);
  if (capacity > 0 && capacity != launcher_.arc_capacities[arc])
    streams_->set_capacity(arc, capacity);
  launcher_.arc_capacities[arc] = capacity;
  launcher_.has_impairments = true;
  crowded_.erase(arc);
  if (state_.faults().arc(arc).cross_flow_count > 0) crowded_.insert(arc);
}

void FlowNetwork::launch(std::vector<FlowTable::Index> indices) {
  for (const FlowTable::Index index : indices) {
    moving_count_ += table_[index].watcher != nullptr ? 1 : 0;
    if (index < sample_paths_.size()) sample_paths_[index].clear();
  }
  turnover_ += indices.size();
  last_launch_ = engine_.now();
  const std::size_t stall_count = launcher_.stalls.size();
  launcher_.launch(std::move(indices));
  for (const FlowLauncher::Stall& stall : std::span(launcher_.stalls).subspan(stall_count)) {
    FlowWatcher* watcher = table_[stall.index].watcher;
    if (watcher == nullptr) continue;
    --moving_count_;
    watcher->stalled(true);
    if (stall.arc) toll_.enter(*watcher, *stall.arc);
  }
  if (crowded_.empty()) return;
  for (const StreamId stream : launcher_.launched)
    for (const Share& share : streams_->shares(stream))
      if (FlowWatcher* watcher = table_.first(stream).watcher;
          watcher != nullptr && crowded_.contains(share.resource))
        toll_.enter(*watcher, share.resource);
}

void FlowNetwork::interrupt(StreamId stream, std::vector<FlowTable::Index>& indices) {
  double left = 1;
  if (table_.first(stream).watcher != nullptr) {
    const double bytes = table_.stream_bytes(stream);
    left = std::clamp(streams_->remaining_bytes(stream) / bytes, std::min(1e-3 / bytes, 1.0), 1.0);
    settle_accounts(stream, bytes * (1 - left), false);
  }
  table_.for_each(stream, [&](FlowTable::Index index, LiveFlow& live) {
    live.bytes *= left;
    moving_count_ -= live.watcher != nullptr ? 1 : 0;
    indices.push_back(index);
  });
  table_.vacate(stream);
  streams_->remove(stream);
}

void FlowNetwork::finish(StreamId stream) {
  settle_accounts(stream, table_.stream_bytes(stream), true);
  const double extra_ns =
      extra_delay_ns(streams_->shares(stream), table_.first(stream).next != UINT32_MAX);
  table_.for_each(stream, [&](FlowTable::Index index, const LiveFlow& live) {
    // A stall builds no queue.
    backlog_.end(live.flow.src, engine_.now(),
                 live.has_stalled ? INFINITY : live.alone_ns - live.tail_ns, live.bytes);
    const auto bill = bills_.extract(index);
    if (const auto loss_ns = bill ? loss_cost_.charge_ns(bill.mapped()) : 0.0) {
      if (bill) toll_.charge(*live.watcher, bill.mapped().worst.worst_arc, *loss_ns);
      live.watcher->sent(live.flow, engine_.now() + from_ns(live.tail_ns + extra_ns + *loss_ns),
                         from_ns(live.alone_ns));
    } else {
      failed_.push_back({live.flow, StallCause::retry_limit, bill.mapped().worst.worst_arc});
      live.watcher->stalled(true);
    }
    has_resumed_ = has_resumed_ || live.has_stalled;
    table_.erase(index);
    --moving_count_;
    ++turnover_;
  });
  table_.vacate(stream);
}

void FlowNetwork::settle_accounts(StreamId stream, double bytes, bool is_end) {
  FlowWatcher& watcher = *table_.first(stream).watcher;
  const auto shares = streams_->shares(stream);
  watcher.carried(shares, bytes);
  if (!launcher_.has_impairments) return;
  bill_losses(stream, bytes, is_end);
  for (const auto [id, weight] : shares) {
    if (id >= launcher_.arc_capacities.size()) continue;
    const double healthy = state_.resources().capacity(id);
    const double own_ns = bytes * weight / capacity(id);
    if (crowded_.contains(id)) toll_.leave(watcher, id, own_ns);
    if (capacity(id) < healthy) watcher.held(id, own_ns - bytes * weight / healthy);
    has_met_pauses_ = has_met_pauses_ || state_.faults().arc(id).pause_fraction > 0;
  }
}

/// The flows of a convoy are all taken to meet its mean loss, on a route like its first.
void FlowNetwork::bill_losses(StreamId stream, double bytes, bool is_end) {
  const Flow first = table_.first(stream).flow;
  const LossCost::Loss loss = loss_cost_.loss_on(streams_->shares(stream), first);
  Route route;
  if (loss.rate == 0 || !launcher_.finder.find(first.src, first.dst, first.sport, route)) return;
  has_met_loss_ = true;
  table_.for_each(stream, [&](FlowTable::Index index, const LiveFlow& live) {
    loss_cost_.add(bills_[index], bytes * live.bytes / table_.stream_bytes(stream), loss,
                   route.ways, is_end);
  });
}

/// A path pays every delay on it, and a sprayed flow waits for its frames on the slowest link.
double FlowNetwork::extra_delay_ns(std::span<const Share> shares, bool is_convoy) const {
  if (!launcher_.has_impairments) return 0;
  double mean = 0;
  double longest = 0;
  for (const auto [id, weight] : shares) {
    if (id >= launcher_.arc_capacities.size()) continue;
    const double delay_ns = state_.faults().arc(id).extra_delay_ns;
    mean += weight * delay_ns;
    longest = std::max(longest, delay_ns);
  }
  return is_convoy ? longest : std::max(mean, longest);
}

void FlowNetwork::measure(ResourceTally& rates, std::vector<FlowView>& flows) {
  rates.clear();
  flows.clear();
  sample_paths_.resize(table_.index_limit());
  for (StreamId stream = 0; stream < table_.stream_limit(); ++stream) {
    if (!table_.is_used(stream)) continue;
    const double rate = streams_->rate(stream);
    rates.add(streams_->shares(stream), rate);
    table_.for_each(stream, [&](FlowTable::Index index, const LiveFlow& live) {
      Path& path = sample_paths_[index];
      if (path.empty()) path = launcher_.sample_path(index);
      flows.push_back({live.flow.dst, rate * 8 * live.bytes / table_.stream_bytes(stream),
                       live.watcher != nullptr
                           ? wire_bytes_of(live.flow, state_.topology().physics())
                           : INFINITY,
                       path});
    });
  }
}

std::set<ArcId> FlowNetwork::stalling_arcs() const {
  std::set<ArcId> arcs;
  for (const FlowLauncher::Stall& stall : launcher_.stalls)
    if (stall.arc && stall.cause == StallCause::link_down) arcs.insert(*stall.arc);
  return arcs;
}

std::vector<StalledFlow> FlowNetwork::stalled_flows() const {
  std::vector<StalledFlow> stalled = failed_;
  for (const auto& [index, cause, arc] : launcher_.stalls)
    if (table_[index].watcher != nullptr) stalled.push_back({table_[index].flow, cause, arc});
  return stalled;
}

}  // namespace fabricscope::sharing
