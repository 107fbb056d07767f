#pragma once

#include <cstdint>

#include "model/basics/units.h"

namespace fabricscope {

/// Framing and latency, common to all links of a fabric. The defaults are assumptions.
struct Physics {
  std::uint32_t mtu_bytes = 4096;
  /// RoCE v2 over IPv4: preamble and gap 20, Ethernet 18, IP 20, UDP 8, BTH 12, ICRC 4.
  std::uint32_t frame_overhead_bytes = 82;
  Duration mac_latency = std::chrono::nanoseconds(5);
  Duration serdes_latency = std::chrono::nanoseconds(160);
  Duration wire_latency = std::chrono::nanoseconds(25);
  /// Paid at each node that forwards, switch or endpoint.
  Duration switch_latency = std::chrono::nanoseconds(1000);

  Duration link_latency() const { return mac_latency + serdes_latency + wire_latency; }
  std::uint64_t frame_count(std::uint64_t size_bytes) const {
    return (size_bytes + mtu_bytes - 1) / mtu_bytes;
  }
  std::uint64_t wire_bytes(std::uint64_t size_bytes) const {
    return size_bytes + frame_count(size_bytes) * frame_overhead_bytes;
  }
};

/// The time that bytes take to enter a link.
inline Duration serialisation_time(std::uint64_t wire_bytes, double rate_gbps) {
  return from_ns(static_cast<double>(wire_bytes) * 8 / rate_gbps);
}

}  // namespace fabricscope
