#include "sim/backend/sim_backend.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "model/basics/error.h"
#include "sim/backend/sim_agents.h"
#include "sim/backend/sim_tracer.h"

namespace fabricscope {
namespace {

constexpr int trace_batches_per_round = 10'000;

}  // namespace

struct SimBackend::Parts {
  Parts(const Fabric& fabric, const SimOptions& sim_options)
      : options(sim_options),
        world(with_addresses(fabric, options.tracing.addressing), options.world()),
        agents(world, options),
        tracer(world, options),
        endpoint_numbers(topology().node_count()),
        read_at(topology().arc_count()) {
    std::uint32_t number = 0;
    for (const NodeId node : topology().endpoints()) endpoint_numbers[node] = number++;
  }

  const Topology& topology() const { return world.state().topology(); }

  NodeId node_of(const InterfaceRef& interface) const {
    FABRICSCOPE_CHECK(interface.endpoint < topology().endpoints().size());
    return topology().endpoints()[interface.endpoint];
  }

  bool is_agent_down(NodeId node) const { return world.state().faults().node(node).agent_down; }

  /// Ascending. Empty: any.
  const std::vector<SourcePort>& source_ports(NodeId node, PlaneId plane) {
    static const std::vector<SourcePort> any;
    if (!options.source_port_count) return any;
    const std::uint64_t pool = mix(mix(node, plane), world.restarts(node).count);
    std::vector<SourcePort>& ports = port_pools[pool];
    if (ports.empty()) {
      Random random(mix(stream_seed(options.seed, SeedStream::ports), pool));
      std::set<SourcePort> drawn;
      while (drawn.size() < std::clamp(*options.source_port_count, 1U, source_port_count))
        drawn.insert(static_cast<SourcePort>(first_source_port + random.below(source_port_count)));
      ports.assign(drawn.begin(), drawn.end());
    }
    return ports;
  }

  bool can_send(NodeId node, PlaneId plane, SourcePort port) {
    const std::vector<SourcePort>& ports = source_ports(node, plane);
    return ports.empty() ? port >= first_source_port : std::ranges::binary_search(ports, port);
  }

  ProbeStatus status_before_sending(const Probe& probe) {
    const NodeId src = node_of(probe.src);
    const NodeId dst = node_of(probe.dst);
    if (is_agent_down(src)) return ProbeStatus::source_down;
    if (is_agent_down(dst)) return ProbeStatus::destination_down;
    const bool is_supported = src != dst && probe.src.plane == probe.dst.plane &&
                              can_send(src, probe.src.plane, probe.sport) &&
                              (probe.one_way || can_send(dst, probe.dst.plane, probe.reply_sport));
    return is_supported ? ProbeStatus::ok : ProbeStatus::unsupported;
  }

  FlowKey key_of(const TraceRequest& request) const {
    return {node_of(request.src), node_of(request.dst), request.src.plane, request.sport};
  }

  ProbeStatus status_before_tracing(const TraceRequest& request) const {
    if (is_agent_down(node_of(request.src))) return ProbeStatus::source_down;
    return tracer.can_trace(key_of(request), request.dst.plane) ? ProbeStatus::ok
                                                                : ProbeStatus::unsupported;
  }

  SimOptions options;
  World world;
  SimAgents agents;
  SimTracer tracer;
  std::vector<std::uint32_t> endpoint_numbers;
  /// When the port at which an arc arrives was last read.
  std::vector<Duration> read_at;
  std::map<std::uint64_t, std::vector<SourcePort>> port_pools;
};

SimBackend::SimBackend(const Fabric& fabric, const SimOptions& options)
    : parts_(std::make_unique<Parts>(fabric, options)) {}

SimBackend::~SimBackend() = default;

const Fabric& SimBackend::fabric() const { return parts_->world.state().healthy(); }

World& SimBackend::world() { return parts_->world; }

Capabilities SimBackend::capabilities() const {
  const PathSpace& paths = *fabric().paths;
  const bool can_trace = parts_->tracer.can_trace();
  // Without traces, nothing says where a hash takes a port.
  return {.can_trace = can_trace,
          .can_steer = can_trace || (paths.sender_picks_links() && paths.has_fixed_tables()),
          .destination_answers = parts_->tracer.destination_answers()};
}

std::vector<EndpointInfo> SimBackend::endpoints() {
  const Topology& topology = parts_->topology();
  std::vector<EndpointInfo> endpoints;
  for (const NodeId id : topology.endpoints()) {
    const Node& node = topology.node(id);
    EndpointInfo info{.name = node.name, .server = node.server, .device = node.device};
    for (const PlaneId plane : topology.planes_of(id)) {
      const ArcId first = *std::ranges::find(topology.arcs_from(id), plane,
                                             [&](ArcId arc) { return topology.plane(arc); });
      info.interfaces.push_back(
          {plane, topology.head_address(opposite(first)), parts_->source_ports(id, plane)});
    }
    endpoints.push_back(std::move(info));
  }
  return endpoints;
}

std::vector<Trace> SimBackend::trace(std::span<const TraceRequest> requests) {
  std::vector<Trace> traces;
  traces.reserve(requests.size());
  // A few are routed before any is followed, so that they wait for memory together.
  std::array<Path, 8> paths;
  for (std::size_t first = 0; first < requests.size(); first += paths.size()) {
    const auto few = requests.subspan(first, std::min(paths.size(), requests.size() - first));
    for (std::size_t at = 0; at < few.size(); ++at)
      if (traces.emplace_back(Trace{parts_->status_before_tracing(few[at])}).status ==
          ProbeStatus::ok)
        parts_->tracer.route(parts_->key_of(few[at]), few[at].dst.plane, paths[at]);
    for (std::size_t at = 0; at < few.size(); ++at)
      if (Trace& trace = traces[first + at]; trace.status == ProbeStatus::ok)
        trace = parts_->tracer.follow(parts_->key_of(few[at]), paths[at]);
  }
  wait_until(now() + std::chrono::ceil<Instant::duration>(parts_->options.round_interval /
                                                          trace_batches_per_round));
  return traces;
}

std::vector<ProbeResult> SimBackend::run(std::span<const Probe> probes, const BatchTiming& timing) {
  std::vector<ProbeResult> results;
  results.reserve(probes.size());
  std::vector<SimAgents::Order> orders;
  orders.reserve(probes.size());
  std::vector<std::size_t> owners;
  for (const Probe& probe : probes) {
    results.push_back({.status = parts_->status_before_sending(probe)});
    if (results.back().status != ProbeStatus::ok || probe.packet_count == 0) continue;
    orders.push_back(
        {{{parts_->node_of(probe.src), parts_->node_of(probe.dst), probe.src.plane, probe.sport},
          probe.one_way ? std::nullopt : std::optional(probe.reply_sport),
          probe.packet_count},
         probe.has_contrast});
    owners.push_back(results.size() - 1);
  }

  const Duration start = world().now();
  const std::vector<ProbeResult> sent = parts_->agents.run(orders, timing);
  // An agent that goes down during a batch takes its counts with it.
  const auto has_restarted = [&](const InterfaceRef& end) {
    const AgentRestarts restarts = world().restarts(parts_->node_of(end));
    return restarts.latest > start && restarts.latest < world().now();
  };
  for (std::size_t i = 0; i < sent.size(); ++i) {
    const Probe& probe = probes[owners[i]];
    results[owners[i]] = has_restarted(probe.src)   ? ProbeResult{ProbeStatus::source_down}
                         : has_restarted(probe.dst) ? ProbeResult{ProbeStatus::destination_down}
                                                    : sent[i];
  }
  return results;
}

std::vector<CounterSample> SimBackend::read_counters() {
  const Topology& topology = parts_->topology();
  FabricState& state = world().state();
  PortCounters& counters = world().readings().counters;
  const Duration now = world().now();
  std::vector<CounterSample> samples;
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc) {
    const NodeId node = topology.head(arc);
    const bool is_switch = !topology.is_endpoint(node);
    if (!state.has_counters_at(arc) || parts_->is_agent_down(node) ||
        (is_switch && state.faults().node(node).down))
      continue;
    const double span_ns = std::max(to_ns(now - std::exchange(parts_->read_at[arc], now)), 1.0);
    const ArcCondition& in = state.faults().arc(arc);
    const ArcCondition& out = state.faults().arc(opposite(arc));
    const Link& link = topology.link(link_of(arc));
    const double share = in.down || out.down ? 0 : std::min(in.rate_fraction, out.rate_fraction);
    CounterSample sample{.endpoint = parts_->endpoint_numbers[node],
                         .port = topology.head_port(arc),
                         .rate_gbps = link.rate_gbps * share};
    std::uint64_t received = state.take_probe_frames(arc);
    if (const auto counted = counters.find(arc); counted != counters.end()) {
      sample.counters = counted->second.take_whole();
      received += std::llround(std::exchange(counted->second.received, 0));
      sample.load = {8 * std::exchange(counted->second.received_bytes, 0) / span_ns,
                     8 * std::exchange(counted->second.sent_bytes, 0) / span_ns};
    }
    if (state.options().network.model == ModelKind::flow) sample.received_count = received;
    if (is_switch) sample.switch_name = topology.node(node).name;
    if (sample.port.empty() && (is_switch || topology.arcs_from(node).size() > 1))
      sample.port = link.name;
    samples.push_back(std::move(sample));
  }
  return samples;
}

Instant SimBackend::now() const {
  return Instant(std::chrono::duration_cast<Instant::duration>(parts_->world.now()));
}

void SimBackend::wait_until(Instant moment) {
  const auto horizon = std::chrono::ceil<Instant::duration>(clock_horizon);
  if (moment > now()) world().engine().advance_to(std::min(moment.time_since_epoch(), horizon));
}

}  // namespace fabricscope
