#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hw/net/ip_address.h"
#include "model/graph/ids.h"

namespace fabricscope::hw {

enum class TransportKind { verbs, udp, ascend };
/// How a NIC is made to send from a chosen UDP source port.
/// An NPU steers its `requests` alone.
enum class Steering { socket, flow_label, queue_pool, none, requests };
/// Who stamps a packet's arrival.
enum class Timestamps { agent, kernel, nic, npu };

inline constexpr std::array<std::string_view, 3> transport_names{"verbs", "udp", "ascend"};
inline constexpr std::array<std::string_view, 5> steering_names{"socket", "flow-label",
                                                                "queue-pool", "none", "requests"};
inline constexpr std::array<std::string_view, 4> timestamp_names{"agent", "kernel", "nic", "npu"};

inline std::string name_of(TransportKind kind) {
  return std::string(transport_names[static_cast<std::size_t>(kind)]);
}
inline std::string name_of(Steering steering) {
  return std::string(steering_names[static_cast<std::size_t>(steering)]);
}
inline std::string name_of(Timestamps timestamps) {
  return std::string(timestamp_names[static_cast<std::size_t>(timestamps)]);
}
/// Throws InputError.
TransportKind transport_named(std::string_view name);

inline constexpr std::uint16_t roce_port = 4791;
inline constexpr std::uint32_t payload_limit_bytes = 4096;

/// The clock that the kernel stamps datagrams with.
using PacketClock = std::chrono::system_clock;

/// A NIC's free-running counter.
struct NicClock {
  std::uint64_t mask = 0;
  std::uint64_t rate_khz = 0;

  bool exists() const { return mask != 0 && rate_khz != 0; }
  /// Right across one wrap.
  std::chrono::nanoseconds between(std::uint64_t from, std::uint64_t to) const {
    const double ns = static_cast<double>((to - from) & mask) * 1e6 / static_cast<double>(rate_khz);
    return std::chrono::nanoseconds(static_cast<std::int64_t>(ns < 1e18 ? ns : 1e18));
  }
};

struct TransportInfo {
  IpAddress address;
  /// The QP number or UDP port that receives.
  std::uint32_t queue = 0;
  Steering steering = Steering::socket;
  /// Its packets and its traces may leave by different members of a bond.
  bool is_bonded = false;
  /// Empty: any.
  std::vector<SourcePort> source_ports;
  Timestamps timestamps = Timestamps::agent;
  NicClock clock;
  std::uint32_t max_payload_bytes = 0;
};

struct PeerSpec {
  IpAddress peer;
  SourcePort source_port = 0;
  std::uint8_t traffic_class = 0;
  std::uint8_t service_level = 0;
};

/// What a transport has prepared in order to send to one PeerSpec.
class PeerHandle {
 public:
  virtual ~PeerHandle() = default;
};

struct Arrival {
  std::span<const std::uint8_t> payload;
  IpAddress from;
  PacketClock::time_point time;
  std::optional<std::uint64_t> nic_ticks;
  /// What was left of its TTL. 0: unknown.
  std::uint8_t hop_limit = 0;
};

/// Identifies a sent packet to its sender.
struct SendTag {
  std::uint64_t token = 0;
  std::uint32_t train = 0;
  std::uint32_t sequence = 0;
  bool is_reply = false;
};

/// Takes what a transport has to report. It may send from within these calls.
class TransportEvents {
 public:
  virtual ~TransportEvents() = default;
  virtual void arrived(const Arrival& arrival) = 0;
  /// Only from a NIC that has a clock.
  virtual void departed(const SendTag& tag, std::uint64_t nic_ticks) = 0;
  /// Packets may have been dropped for want of receive buffers.
  virtual void overflowed() = 0;
};

/// Sends and receives datagrams on one NIC. `open_peer` may be called from any thread at any time;
/// `send` and `poll` by one thread at a time.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual const TransportInfo& info() const = 0;
  /// Readable when `poll` has something to report. NICs may share one.
  virtual int descriptor() const = 0;
  /// Null where the NIC cannot send so, or could not tell without blocking. A peer that the network
  /// does not reach has a handle, through which all is lost.
  virtual std::shared_ptr<PeerHandle> open_peer(const PeerSpec& spec, bool may_block) = 0;
  /// False where this host had no room for the packet, which says nothing about the network.
  virtual bool send(const std::shared_ptr<PeerHandle>& peer, std::uint32_t peer_queue,
                    std::span<const std::uint8_t> payload, const SendTag& tag) = 0;
  /// Never blocks. False once the device is lost, after which the descriptor must not be waited on.
  virtual bool poll(TransportEvents& events) = 0;
  /// Whether the device was reset or removed, and must be opened again. Safe from any thread.
  virtual bool is_lost() const = 0;
};

}  // namespace fabricscope::hw
