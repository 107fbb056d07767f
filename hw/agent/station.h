#pragma once

#include <fmt/core.h>

#include <memory>

#include "hw/control/protocol.h"
#include "hw/host/doctor.h"
#include "model/basics/error.h"
#include "model/probing/probe.h"

namespace fabricscope::hw {

/// Serves the requests on one kind of port: the host's NICs, or its NPUs. Safe from any thread.
class Station {
 public:
  virtual ~Station() = default;

  /// Opens a device unless it is open, and describes it. Throws with the reason why it cannot
  /// probe.
  virtual void open(TransportKind kind, const Device& device, const PeerSpec& marking,
                    rpc::Nic& out) = 0;
  virtual void arm(const rpc::Arm& order, rpc::Response& response) = 0;
  virtual void fire(const rpc::Fire& order, rpc::Response& response) = 0;
  virtual void collect(const rpc::Collect& order, rpc::Response& response) = 0;
  virtual void trace(const rpc::TraceFlows& order, const TraceSettings& settings,
                     rpc::Response& response) = 0;
  virtual void read_counters(const rpc::ReadCounters& order, rpc::Response& response) = 0;
  /// Ends the batches under way with an error.
  virtual void stop() = 0;
  virtual rpc::AgentTotals totals() = 0;
};

/// The machine must outlive them.
std::unique_ptr<Station> make_nic_station(const Machine& machine,
                                          std::uint32_t max_packets_per_second);
std::unique_ptr<Station> make_npu_station(const Machine& machine);

template <typename T = std::uint32_t>
T within(const char* name, std::uint64_t value, std::uint64_t low, std::uint64_t high) {
  if (value < low || value > high)
    throw InputError(fmt::format("{} is {}; this agent takes {} to {}", name, value, low, high));
  return static_cast<T>(value);
}

/// With no peer yet.
inline PeerSpec spec_of(const rpc::Marking& marking) {
  return {.traffic_class = within<std::uint8_t>("traffic_class", marking.traffic_class(), 0, 255),
          .service_level = within<std::uint8_t>("service_level", marking.service_level(), 0, 15)};
}

/// Nothing for a source port that RoCE does not use.
inline std::optional<PeerSpec> spec_of(const rpc::Train& train, const rpc::Marking& marking) {
  PeerSpec spec = spec_of(marking);
  spec.peer = IpAddress::from_bytes(train.peer());
  spec.source_port = static_cast<SourcePort>(train.source_port());
  if (train.source_port() - first_source_port >= source_port_count) return std::nullopt;
  return spec;
}

void write_trace(const std::optional<Hops>& hops, bool is_on_link, rpc::TracedFlow& out);
void write_counters(const RawCounters& readings, CounterTotals& totals, rpc::NicCounters& out);
/// Those of the usual size, and the others. Reorders them.
void write_times(std::span<double> times_ns, std::span<const double> contrast_times_ns,
                 rpc::Tally& tally);

}  // namespace fabricscope::hw
