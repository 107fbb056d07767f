#include "sim/sharing/flow_network.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/basics/error.h"
#include "sim/sharing/flow_launcher.h"

namespace fabricscope {

using sharing::FlowTable;
using sharing::LiveFlow;

namespace {

/// Whether a flow may be dealt over next hops, planes or the ports of a group.
bool can_split_flows(const Topology& topology) {
  const auto splits = [&](const Link& link) {
    return link.plane != topology.link(0).plane ||
           (link.a_port + link.b_port).find(',') != std::string::npos;
  };
  return topology.data().routing.spray || std::ranges::any_of(topology.data().links, splits);
}

}  // namespace

/// Failures and new routes take effect together, once all of one moment are known.
class FlowNetwork::Parts final : EngineModel {
 public:
  Parts(Engine& clock, const Fabric& fabric, const FlowNetworkOptions& options)
      : engine(clock),
        topology(fabric.topology),
        streams(make_sharing(options.sharing)),
        launcher(fabric, options, *streams, table) {
    engine.add_model(*this);
  }
  ~Parts() override { engine.remove_model(*this); }

  void start(std::span<const Flow> flows, FlowWatcher* watcher, EndlessId group) {
    refresh();
    std::vector<FlowTable::Index> indices;
    indices.reserve(flows.size());
    for (const Flow& flow : flows) {
      FABRICSCOPE_CHECK(flow.src != flow.dst || watcher == nullptr);
      LiveFlow live{flow, watcher,
                    watcher != nullptr ? wire_bytes_of(flow, topology->physics()) : 1};
      if (watcher == nullptr) live.flow.tag = group;
      indices.push_back(table.insert(live));
    }
    launch(std::move(indices));
  }

  void refresh() {
    if (!is_stale) return;
    is_stale = false;
    std::vector<FlowTable::Index> indices;
    for (const auto& stall : std::exchange(launcher.stalls, {})) indices.push_back(stall.index);
    for (StreamId stream = 0; stream < table.stream_limit(); ++stream)
      if (table.is_used(stream) &&
          (has_new_routes || launcher.first_down_arc(streams->shares(stream))))
        interrupt(stream, indices);
    has_new_routes = false;
    launch(std::move(indices));
  }

  /// Takes a stream's flows off it, each with the bytes that it has left.
  void interrupt(StreamId stream, std::vector<FlowTable::Index>& indices) {
    double left = 1;
    if (FlowWatcher* watcher = table.first(stream).watcher) {
      const double bytes = table.stream_bytes(stream);
      left = std::clamp(streams->remaining_bytes(stream) / bytes, 1e-3 / bytes, 1.0);
      watcher->carried(streams->shares(stream), bytes * (1 - left));
    }
    table.for_each(stream, [&](FlowTable::Index index, LiveFlow& live) {
      live.bytes *= left;
      moving_count -= live.watcher != nullptr ? 1 : 0;
      indices.push_back(index);
    });
    table.vacate(stream);
    streams->remove(stream);
  }

  void measure() {
    refresh();
    if (measured_version == version) return;
    measured_version = version;
    loads.clear();
    offers.clear();
    for (StreamId stream = 0; stream < table.stream_limit(); ++stream) {
      if (!table.is_used(stream)) continue;
      const auto shares = streams->shares(stream);
      double alone = INFINITY;
      for (const auto [id, weight] : shares) alone = std::min(alone, capacity(id) / weight);
      loads.add(shares, streams->rate(stream));
      offers.add(shares, alone);
    }
  }

  double capacity(ResourceId id) const {
    if (id < launcher.arc_capacities.size()) return launcher.arc_capacities[id];
    const std::uint32_t count = launcher.resources.count();
    return id < count ? launcher.resources.capacity(id) : limit_capacities[id - count];
  }

  Engine& engine;
  std::shared_ptr<const Topology> topology;
  std::unique_ptr<Sharing> streams;
  FlowTable table;
  sharing::FlowLauncher launcher;
  std::vector<double> limit_capacities;
  /// Empty until an arc has one.
  std::vector<double> extra_delays_ns;
  std::uint64_t moving_count = 0;
  bool is_stale = false;
  bool has_new_routes = false;
  std::uint64_t version = 1;
  std::uint64_t measured_version = 0;
  ResourceTally loads;
  ResourceTally offers;

 private:
  std::unique_ptr<Sharing> make_sharing(const SharingOptions& options) {
    const auto on_drained = [this](StreamId stream) { finish(stream); };
    return options.kind == SharingKind::fast
               ? make_fast_sharing(engine, options.tolerance, on_drained)
               : make_stock_sharing(engine, can_split_flows(*topology), on_drained);
  }

  std::optional<Duration> next_event(Duration now) override {
    return is_stale ? std::optional(now) : std::nullopt;
  }
  void advance(Duration /*now*/) override { refresh(); }

  void launch(std::vector<FlowTable::Index> indices) {
    ++version;
    const auto ends = [&](FlowTable::Index index) { return table[index].watcher != nullptr; };
    moving_count += std::ranges::count_if(indices, ends);
    const std::size_t stall_count = launcher.stalls.size();
    launcher.launch(std::move(indices));
    for (const auto& stall : std::span(launcher.stalls).subspan(stall_count))
      moving_count -= ends(stall.index) ? 1 : 0;
  }

  /// A path pays every delay on it, and a sprayed flow waits for its frames on the slowest link.
  double extra_delay_ns(std::span<const Share> shares, bool is_bundle) const {
    if (extra_delays_ns.empty()) return 0;
    double mean = 0;
    double longest = 0;
    for (const auto [id, weight] : shares) {
      if (id >= extra_delays_ns.size()) continue;
      mean += weight * extra_delays_ns[id];
      longest = std::max(longest, extra_delays_ns[id]);
    }
    return is_bundle ? longest : std::max(mean, longest);
  }

  void finish(StreamId stream) {
    ++version;
    const auto shares = streams->shares(stream);
    const LiveFlow& first = table.first(stream);
    first.watcher->carried(shares, table.stream_bytes(stream));
    const double extra_ns = extra_delay_ns(shares, first.next != UINT32_MAX);
    table.for_each(stream, [&](FlowTable::Index index, const LiveFlow& live) {
      live.watcher->sent(live.flow, engine.now() + from_ns(live.tail_ns + extra_ns),
                         from_ns(live.alone_ns));
      table.erase(index);
      --moving_count;
    });
    table.vacate(stream);
  }
};

FlowNetwork::FlowNetwork(Engine& engine, const Fabric& fabric, const FlowNetworkOptions& options)
    : parts_(std::make_unique<Parts>(engine, fabric, options)) {}

FlowNetwork::~FlowNetwork() = default;

void FlowNetwork::start(std::span<const Flow> flows, FlowWatcher& watcher) {
  parts_->start(flows, &watcher, 0);
}

FlowNetwork::EndlessId FlowNetwork::start_endless(std::span<const Flow> flows,
                                                  std::optional<double> sender_gbps) {
  auto& groups = parts_->launcher.endless_groups;
  auto& limits = groups.emplace_back().limits;
  for (const Flow& flow : flows) {
    if (!sender_gbps || limits.contains(flow.src)) continue;
    limits[flow.src] = parts_->streams->add_resource(*sender_gbps / 8);
    parts_->limit_capacities.push_back(*sender_gbps / 8);
  }
  const auto id = static_cast<EndlessId>(groups.size() - 1);
  parts_->start(flows, nullptr, id);
  return id;
}

FlowNetwork::EndlessId FlowNetwork::start_endless(const Path& path) {
  FABRICSCOPE_CHECK(!path.empty());
  auto& groups = parts_->launcher.endless_groups;
  groups.push_back({.path = path});
  const Flow flow{parts_->topology->tail(path.front()), parts_->topology->head(path.back())};
  const auto id = static_cast<EndlessId>(groups.size() - 1);
  parts_->start({&flow, 1}, nullptr, id);
  return id;
}

void FlowNetwork::stop(EndlessId id) {
  FlowTable& table = parts_->table;
  const auto belongs = [&](const LiveFlow& live) {
    return live.watcher == nullptr && live.flow.tag == id;
  };
  std::vector<FlowTable::Index> indices;
  for (StreamId stream = 0; stream < table.stream_limit(); ++stream)
    if (table.is_used(stream) && belongs(table.first(stream))) parts_->interrupt(stream, indices);
  std::erase_if(parts_->launcher.stalls, [&](const auto& stall) {
    if (belongs(table[stall.index])) indices.push_back(stall.index);
    return belongs(table[stall.index]);
  });
  for (const FlowTable::Index index : indices) table.erase(index);
  ++parts_->version;
}

void FlowNetwork::set_capacity(ArcId arc, double rate_gbps) {
  double& capacity = parts_->launcher.arc_capacities[arc];
  if (capacity == rate_gbps / 8) return;
  if (capacity == 0) --parts_->launcher.down_count;
  if (rate_gbps == 0) ++parts_->launcher.down_count;
  if (capacity == 0 || rate_gbps == 0) parts_->is_stale = true;
  capacity = rate_gbps / 8;
  if (capacity > 0) parts_->streams->set_capacity(arc, capacity);
  ++parts_->version;
}

void FlowNetwork::set_extra_delay(ArcId arc, Duration delay) {
  if (delay != Duration::zero()) parts_->extra_delays_ns.resize(parts_->topology->arc_count());
  if (!parts_->extra_delays_ns.empty()) parts_->extra_delays_ns[arc] = to_ns(delay);
}

void FlowNetwork::set_routes(std::shared_ptr<const PathSpace> paths) {
  parts_->launcher.finder.set_routes(std::move(paths));
  parts_->is_stale = parts_->has_new_routes = true;
  ++parts_->version;
}

std::uint64_t FlowNetwork::version() const { return parts_->version; }

double FlowNetwork::capacity_gbps(ArcId arc) const { return parts_->capacity(arc) * 8; }

double FlowNetwork::load_gbps(ArcId arc) {
  parts_->measure();
  return parts_->loads[arc] * 8;
}

double FlowNetwork::offered_gbps(ArcId arc) {
  parts_->measure();
  return parts_->offers[arc] * 8;
}

void FlowNetwork::visit_flows(const std::function<void(const FlowView&)>& visit) {
  parts_->refresh();
  FlowTable& table = parts_->table;
  for (StreamId stream = 0; stream < table.stream_limit(); ++stream) {
    if (!table.is_used(stream)) continue;
    const double gbps_per_byte = parts_->streams->rate(stream) * 8 / table.stream_bytes(stream);
    table.for_each(stream, [&](FlowTable::Index /*index*/, const LiveFlow& live) {
      visit({live.flow.src, live.flow.dst, gbps_per_byte * live.bytes,
             parts_->launcher.sample_path(live)});
    });
  }
}

bool FlowNetwork::has_moving_flows() const { return parts_->moving_count > 0; }

std::vector<StalledFlow> FlowNetwork::stalled_flows() {
  parts_->refresh();
  std::vector<StalledFlow> stalled;
  for (const auto& [index, down_arc] : parts_->launcher.stalls)
    stalled.push_back({parts_->table[index].flow, parts_->table[index].watcher, down_arc});
  return stalled;
}

Path FlowNetwork::only_path(const Flow& flow) {
  sharing::RouteFinder& finder = parts_->launcher.finder;
  sharing::Route route;
  const bool is_routed = finder.find(flow.src, flow.dst, flow.sport, route);
  return is_routed && route.reach.is_single_path ? finder.sample_path(route) : Path();
}

bool FlowNetwork::has_bundled() const { return parts_->launcher.has_bundled; }

const FabricResources& FlowNetwork::resources() const { return parts_->launcher.resources; }

}  // namespace fabricscope
