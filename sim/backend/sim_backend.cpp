#include "sim/backend/sim_backend.h"

#include <algorithm>

#include "model/basics/error.h"
#include "sim/backend/probe_trains.h"
#include "sim/backend/sim_tracer.h"

namespace fabricscope {
namespace {

constexpr int probe_batches_per_round = 100;
constexpr int trace_batches_per_round = 10'000;
/// The probes of a batch start at this many moments, each of which sees the fabric as it then is.
constexpr std::size_t send_moment_count = 4;

}  // namespace

struct SimBackend::Parts {
  Parts(const Fabric& fabric, const SimOptions& sim_options)
      : options(sim_options),
        network(with_addresses(fabric, options.tracing.addressing), options),
        trains(network, options),
        tracer(network, options),
        endpoint_numbers(network.topology().node_count()) {
    std::uint32_t number = 0;
    for (const NodeId node : network.topology().endpoints()) endpoint_numbers[node] = number++;
  }

  NodeId node_of(const InterfaceRef& interface) const {
    FABRICSCOPE_CHECK(interface.endpoint < network.topology().endpoints().size());
    return network.topology().endpoints()[interface.endpoint];
  }

  bool is_agent_down(NodeId node) const { return network.faults().node(node).agent_down; }

  /// Ascending. Empty: any.
  const std::vector<SourcePort>& source_ports(NodeId node, PlaneId plane) {
    static const std::vector<SourcePort> any;
    if (!options.source_port_count) return any;
    const std::uint64_t pool = mix(mix(node, plane), network.restart_count(node));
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

  ProbeResult send(const Probe& probe, Duration timeout) {
    const NodeId src = node_of(probe.src);
    const NodeId dst = node_of(probe.dst);
    if (is_agent_down(src)) return {.status = ProbeStatus::source_down};
    if (is_agent_down(dst)) return {.status = ProbeStatus::destination_down};
    if (src == dst || probe.src.plane != probe.dst.plane ||
        !can_send(src, probe.src.plane, probe.sport) ||
        (!probe.one_way && !can_send(dst, probe.dst.plane, probe.reply_sport)))
      return {.status = ProbeStatus::unsupported};
    return trains.send(probe, src, dst, timeout);
  }

  Trace trace(const TraceRequest& request) {
    const NodeId src = node_of(request.src);
    const NodeId dst = node_of(request.dst);
    if (is_agent_down(src)) return {.status = ProbeStatus::source_down};
    if (src == dst || request.src.plane != request.dst.plane)
      return {.status = ProbeStatus::unsupported};
    return tracer.trace({src, dst, request.src.plane, request.sport});
  }

  SimOptions options;
  SimNetwork network;
  ProbeTrains trains;
  SimTracer tracer;
  std::vector<std::uint32_t> endpoint_numbers;
  std::map<std::uint64_t, std::vector<SourcePort>> port_pools;
};

SimBackend::SimBackend(const Fabric& fabric, const SimOptions& options)
    : parts_(std::make_unique<Parts>(fabric, options)) {}

SimBackend::~SimBackend() = default;

const Fabric& SimBackend::fabric() const { return parts_->network.fabric(); }

bool SimBackend::can_inject(const Fault& fault) const { return parts_->network.can_inject(fault); }

void SimBackend::inject(std::span<const Fault> faults) {
  SimNetwork& network = parts_->network;
  for (const Fault& fault : faults) {
    FABRICSCOPE_CHECK(can_inject(fault));
    network.inject(fault);
  }
  network.advance_to(network.now());
}

void SimBackend::start_traffic(const BackgroundTraffic& traffic) {
  parts_->network.start_traffic(traffic);
  parts_->network.advance_to(parts_->network.now());
}

std::vector<LinkId> SimBackend::congested_links() const {
  const std::set<LinkId>& links = parts_->network.congested_links();
  return {links.begin(), links.end()};
}

const std::vector<double>& SimBackend::peak_utilisations() const {
  return parts_->network.peak_utilisations();
}

Capabilities SimBackend::capabilities() const {
  return {.destination_answers = parts_->tracer.destination_answers()};
}

std::vector<EndpointInfo> SimBackend::endpoints() {
  const Topology& topology = parts_->network.topology();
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
  SimNetwork& network = parts_->network;
  const Duration length = parts_->options.round_interval / trace_batches_per_round;
  network.begin_batch(length);
  std::vector<Trace> traces;
  traces.reserve(requests.size());
  for (const TraceRequest& request : requests) traces.push_back(parts_->trace(request));
  network.advance_to(network.now() + length);
  return traces;
}

std::vector<ProbeResult> SimBackend::run(std::span<const Probe> probes, const BatchTiming& timing) {
  SimNetwork& network = parts_->network;
  const Duration start = network.now();
  const Duration length = parts_->options.round_interval / probe_batches_per_round;
  parts_->trains.begin_batch(length);
  std::vector<ProbeResult> results;
  results.reserve(probes.size());
  network.begin_batch(length);
  for (std::size_t moment = 1; moment <= send_moment_count; ++moment) {
    while (results.size() * send_moment_count < probes.size() * moment)
      results.push_back(parts_->send(probes[results.size()], timing.timeout));
    network.advance_to(start + Duration(length.count() * moment / send_moment_count));
  }
  return results;
}

std::vector<CounterSample> SimBackend::read_counters() {
  const Topology& topology = parts_->network.topology();
  std::vector<CounterSample> samples;
  for (auto& [arc, counters] : parts_->network.counters()) {
    const NodeId node = topology.head(arc);
    if (parts_->is_agent_down(node)) continue;
    CounterSample sample{parts_->endpoint_numbers[node], topology.head_port(arc),
                         counters.take_whole()};
    if (sample.counters == Counters{}) continue;
    if (sample.port.empty() && topology.arcs_from(node).size() > 1)
      sample.port = topology.link(link_of(arc)).name;
    samples.push_back(std::move(sample));
  }
  return samples;
}

Instant SimBackend::now() const {
  return Instant(std::chrono::duration_cast<Instant::duration>(parts_->network.now()));
}

void SimBackend::wait_until(Instant moment) {
  if (moment > Instant(std::chrono::days(96)))
    throw RunError("the simulated clock ends after 96 days: run fewer or shorter rounds");
  if (moment > now()) parts_->network.advance_to(moment.time_since_epoch());
}

}  // namespace fabricscope
