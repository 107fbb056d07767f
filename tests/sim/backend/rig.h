#pragma once

#include "scenarios/run/scenario_fault.h"
#include "sim/backend/sim_backend.h"
#include "sim/traffic/jobs/job_runner.h"
#include "topologies/load.h"

namespace fabricscope::sim_test {

inline const SimOptions quiet{.noise = NoiseOptions::none(), .background_loss_rate = 0};

/// A simulated fabric on which endpoints go by their numbers, and faults are written as in a file.
class Rig {
 public:
  explicit Rig(const SimOptions& options = quiet,
               const std::string& spec = "spine-leaf:leaves=2,spines=2,nics_per_leaf=4")
      : backend(load_fabric({spec}), options) {}

  const Topology& topology() const { return *backend.fabric().topology; }

  Rig& inject(const std::string& json, Duration round = default_round) {
    const Fault fault =
        read_scenario_fault(JsonValue::parse({"fault", json}), topology()).timed(round);
    backend.world().inject({&fault, 1});
    return *this;
  }

  TrafficSources traffic(const std::string& json) const {
    return read_traffic_sources(JsonValue::parse({"traffic", json}), backend.fabric(), 1,
                                default_round);
  }

  ProbeResult probe(std::uint32_t src, std::uint32_t dst, std::uint32_t packet_count = 100,
                    SourcePort sport = first_source_port, bool one_way = false) {
    const Probe probe{{src}, {dst}, sport, sport, packet_count, one_way};
    return backend.run({&probe, 1},
                       {.timeout = std::chrono::milliseconds(100), .spread = spread})[0];
  }

  Trace trace(std::uint32_t src, std::uint32_t dst, SourcePort sport = first_source_port) {
    const TraceRequest request{{src}, {dst}, sport};
    return backend.trace({&request, 1})[0];
  }

  /// What `node` answers from for packets that arrive over a link.
  Address address(const std::string& node, const std::string& link) const {
    return topology().head_address(
        opposite(topology().arc_from(topology().node_named(node), topology().link_named(link))));
  }

  /// A port on which nic0 reaches nic4 through this spine.
  SourcePort port_through(const std::string& spine) {
    SourcePort port = first_source_port;
    while (port < first_source_port + 64 &&
           trace(0, 4, port).hops.at(1) != address(spine, "leaf0--" + spine))
      ++port;
    return port;
  }

  /// By endpoint, which must have one port.
  std::vector<Counters> counters() {
    std::vector<Counters> counters(topology().endpoints().size());
    for (const CounterSample& sample : backend.read_counters())
      counters[sample.endpoint] = sample.counters;
    return counters;
  }

  bool has_counted() {
    return std::ranges::any_of(counters(), [](const Counters& own) { return own != Counters{}; });
  }

  /// Since the last call.
  std::set<LinkId> congested_links() {
    return std::exchange(backend.world().readings().congested_links, {});
  }

  SimBackend backend;
  Duration spread = std::chrono::milliseconds(10);
};

inline double median_ns(const ProbeResult& result) {
  return to_ns(result.rtt_p50.value_or(Duration{}));
}
inline double tail_ns(const ProbeResult& result) {
  return to_ns(result.rtt_p99.value_or(Duration{}));
}

/// 4,178 bytes at 400 Gb/s.
inline constexpr double frame_ns = 4178 * 8 / 400.0;

/// The one-way time of one full frame over equal links, by the formula of sim/backend/README.md.
constexpr double one_way_ns(int link_count) {
  return link_count * (frame_ns + 5 + 160 + 25) + (link_count - 1) * 1000;
}

}  // namespace fabricscope::sim_test
