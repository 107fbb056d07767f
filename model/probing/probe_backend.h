#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/basics/random.h"
#include "model/basics/units.h"
#include "model/graph/ids.h"
#include "model/probing/probe.h"

namespace fabricscope {

/// An endpoint's attachment to one plane.
struct Interface {
  PlaneId plane = 0;
  Address address;
  /// The only source ports that it can send from. Empty: any from first_source_port up.
  std::vector<SourcePort> source_ports;
  /// As Capabilities::can_steer, for what this one sends.
  bool can_steer = true;
};

inline SourcePort any_port(const Interface& interface, Random& random) {
  const std::vector<SourcePort>& ports = interface.source_ports;
  return ports.empty()
             ? static_cast<SourcePort>(first_source_port + random.below(source_port_count))
             : ports[random.below(ports.size())];
}

struct EndpointInfo {
  /// Matches the endpoint to its node in a topology.
  std::string name;
  std::string server;
  std::string device;
  std::vector<Interface> interfaces;
};

struct Capabilities {
  bool can_trace = true;
  /// Whether a chosen source port is what the switches hash. If not, paths cannot be pinned.
  bool can_steer = true;
  /// Whether the last hop of a complete trace is the destination. If not, it is the node before.
  bool destination_answers = false;
  /// Whether a reply's source port can be chosen too. If not, it is the same for each pair.
  bool can_steer_replies = true;
  /// Whether traces may be sprayed, lose hops, or go other ways than probes, and so need checks.
  bool traces_may_mislead = false;
  /// Whether each takes seconds.
  bool traces_are_scarce = false;
};

struct TraceRequest {
  InterfaceRef src;
  InterfaceRef dst;
  SourcePort sport = first_source_port;
};

struct Trace {
  /// Not ok: the source could not trace, which says nothing about the network.
  ProbeStatus status = ProbeStatus::ok;
  /// What each node after the source answered from, in order; nothing for a silent one. Silent
  /// hops at the end are left out, since a tracer cannot tell them from the end of the path.
  std::vector<std::optional<Address>> hops;
  /// The destination is in the source's subnet, so there is no hop to show.
  bool is_direct = false;
};

/// One port's counters, as increases since the previous reading.
struct CounterSample {
  /// An index into ProbeBackend::endpoints().
  std::uint32_t endpoint = 0;
  /// As in Link::a_port. May be empty where the endpoint has one port.
  std::string port;
  Counters counters;
  /// What the port runs at now, and 0 while it is down.
  std::optional<double> rate_gbps;
  /// Set for a switch's port, in place of `endpoint`.
  std::string switch_name;
  /// The frames that arrived, where they are counted.
  std::optional<std::uint64_t> received_count;
  PortLoad load;
};

/// When the packets of one batch of probes are sent, and how long each may take.
struct BatchTiming {
  /// A later reply is lost.
  Duration timeout{};
  /// Each probe's packets are spread over this long: it is cut into one slot for each packet, which
  /// leaves at a seeded moment within its slot, so that no periodic job or fault can hide between
  /// packets. Zero, or less than the backend's own pace allows: they leave at that pace.
  Duration spread{};
  std::uint64_t seed = 0;
};

/// Carries probes over a simulated or a real fabric. Network trouble is a result, not an error.
class ProbeBackend {
 public:
  virtual ~ProbeBackend() = default;

  virtual Capabilities capabilities() const = 0;
  /// The order never changes. An interface's source ports may, when its agent restarts.
  virtual std::vector<EndpointInfo> endpoints() = 0;
  /// Returns one trace per request, in order.
  virtual std::vector<Trace> trace(std::span<const TraceRequest> requests) = 0;
  /// Returns one result per probe, in order.
  virtual std::vector<ProbeResult> run(std::span<const Probe> probes,
                                       const BatchTiming& timing) = 0;
  /// Ports with nothing to report may be left out.
  virtual std::vector<CounterSample> read_counters() = 0;
  virtual Instant now() const = 0;
  /// Returns at once for a moment in the past.
  virtual void wait_until(Instant moment) = 0;
};

}  // namespace fabricscope
