#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hw/net/ip_address.h"

namespace fabricscope::hw {

/// The header fields that switches hash.
struct UdpFlow {
  IpAddress source;
  IpAddress destination;
  std::uint16_t source_port = 0;
  std::uint16_t destination_port = 0;
  /// For IPv6 only.
  std::uint32_t flow_label = 0;
  /// Of a RoCE flow. Its traces then begin with the headers of a UD packet to that queue pair.
  std::optional<std::uint32_t> destination_queue;
  /// The interface that it leaves by. Empty: as the routes say.
  std::string netdev;
};

struct TraceSettings {
  std::uint8_t traffic_class = 0;
  std::uint32_t max_hops = 8;
  std::chrono::milliseconds timeout{200};
  std::uint32_t traces_per_second = 500;
  /// Flows that are not yet started by then are not traced.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
};

/// The routers on a path, with nothing for a silent one. The destination is never among them.
using Hops = std::vector<std::optional<IpAddress>>;

/// Traces flows with their own headers, without privilege. Gives nothing for a flow that could not
/// be sent, as when another program holds its port.
std::vector<std::optional<Hops>> trace_flows(std::span<const UdpFlow> flows,
                                             const TraceSettings& settings);

/// How long trace_flows takes where no router quotes the packets that it drops.
std::chrono::milliseconds longest_trace_time(std::size_t flow_count, const TraceSettings& settings);

}  // namespace fabricscope::hw
