#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/basics/units.h"
#include "model/graph/ids.h"

namespace fabricscope {

/// RoCE v2 takes its UDP source ports from here to 65535.
inline constexpr SourcePort first_source_port = 0xc000;
inline constexpr std::uint32_t source_port_count = 0x4000;

/// The smaller of the two sizes in a train that has both.
inline constexpr std::uint32_t small_payload_bytes = 64;

/// The other size of a train whose usual one is `payload_bytes`: small packets beside large ones,
/// and the largest beside small ones.
constexpr std::uint32_t contrast_payload_bytes(std::uint32_t payload_bytes,
                                               std::uint32_t largest_bytes) {
  return 2 * payload_bytes > largest_bytes ? small_payload_bytes : largest_bytes;
}

struct InterfaceRef {
  /// An index into ProbeBackend::endpoints().
  std::uint32_t endpoint = 0;
  PlaneId plane = 0;
  friend bool operator==(const InterfaceRef&, const InterfaceRef&) = default;
};

/// A train of requests, each answered by a reply that is hashed on its own.
struct Probe {
  InterfaceRef src;
  InterfaceRef dst;
  SourcePort sport = first_source_port;
  SourcePort reply_sport = first_source_port;
  std::uint32_t packet_count = 1;
  /// No replies are sent: `received` counts arrivals at `dst`, and times, if any, are one-way.
  bool one_way = false;
  /// Every second packet has the contrasting size, whose different time shows the links' rates.
  bool has_contrast = false;
};

/// After a longer stall a whole host may have been frozen, and its NIC's own ring may have dropped
/// packets that no agent hears of. This is 1,250 packets at an agent's default pace.
inline constexpr std::chrono::milliseconds longest_buffered_stall{250};

/// Only an ok result says anything about the network.
enum class ProbeStatus {
  ok,
  /// The agent at that end did not answer the controller, or restarted during the probe.
  source_down,
  destination_down,
  /// The backend cannot send this probe, for example from that source port.
  unsupported,
  /// Set by the monitor, never by a backend: a fresh trace showed that the flow had left its path.
  rerouted,
  /// Set by the monitor: nothing was sent, because no source port leads along the path any more.
  no_route,
  /// Set by the monitor: probes proved not to take their traced paths, which voids this round and
  /// all before it.
  strayed,
};

/// The packets of a train's other size.
struct Contrast {
  /// What each carries beyond the usual payload. Negative where they are the smaller ones.
  std::int32_t extra_bytes = 0;
  Duration rtt_min{};
};

struct ProbeResult {
  ProbeStatus status = ProbeStatus::ok;
  std::uint32_t sent = 0;
  std::uint32_t received = 0;
  /// Requests that reached the responder, where known.
  std::optional<std::uint32_t> delivered;
  /// Of the packets of the usual size, without the responder's turnaround. Absent when none came
  /// back.
  std::optional<Duration> rtt_p50;
  std::optional<Duration> rtt_p99;
  std::optional<Duration> rtt_min;
  std::optional<Duration> rtt_mean;
  std::optional<Duration> rtt_p90;
  /// Replies that came after the timeout. They are not in `received`, and are not lost. Beside a
  /// status of an agent that is down, any value says that it was there, but held up.
  std::optional<std::uint32_t> late;
  std::optional<Contrast> contrast;
  /// The routers that the requests crossed, by their arriving hop limit. It is not recorded.
  std::optional<std::uint8_t> hop_count;

  /// In time or late.
  std::uint32_t answered() const { return received + late.value_or(0); }
};

/// One row of measurements.csv.
struct Measurement {
  std::uint32_t round = 0;
  ProbeId probe = 0;
  Instant time{};
  ProbeResult result;
  /// Where all was lost, or nothing sent: how many links of the way a trace of the flow got across.
  std::optional<std::uint32_t> traced_link_count;
};

inline bool has_strayed(std::span<const Measurement> rows) {
  for (const Measurement& row : rows)
    if (row.result.status == ProbeStatus::strayed) return true;
  return false;
}

/// What a port counts, under one set of names for all drivers. Zero where a driver lacks one.
struct Counters {
  std::uint64_t cnp_sent = 0;
  std::uint64_t cnp_received = 0;
  std::uint64_t ecn_marked = 0;
  std::uint64_t pause_sent = 0;
  std::uint64_t pause_received = 0;
  std::uint64_t discards = 0;
  std::uint64_t crc_errors = 0;
  std::uint64_t link_downs = 0;
  friend bool operator==(const Counters&, const Counters&) = default;
};

/// The mean rates of all that a port carried since its last reading. 0 where it does not tell.
struct PortLoad {
  double received_gbps = 0;
  double sent_gbps = 0;

  bool operator==(const PortLoad&) const = default;
};

}  // namespace fabricscope
