#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace fabricscope::hw {

enum class DatagramKind : std::uint8_t { request = 1, reply = 2, trace = 3 };

/// The head of every packet that an agent sends. Zeros pad it to the payload size.
/// hw/README.md gives the layout.
struct Datagram {
  static constexpr std::size_t size_bytes = 36;
  static constexpr std::uint32_t none = UINT32_MAX;

  DatagramKind kind = DatagramKind::request;
  /// Drawn at random for each batch, and told only to the agents that take part.
  std::uint64_t token = 0;
  std::uint32_t train = 0;
  /// For a trace, the hop limit that it was sent with.
  std::uint32_t sequence = 0;
  /// In a reply: how long the responder held the request, on its host's clock.
  std::uint32_t turnaround_ns = 0;
  /// A NIC stamps a reply only as it leaves, so that turnaround travels in a later reply.
  std::uint32_t earlier_sequence = none;
  std::uint32_t earlier_turnaround_ns = 0;

  friend bool operator==(const Datagram&, const Datagram&) = default;
};

/// Fills the first Datagram::size_bytes of `packet`.
void encode_datagram(const Datagram& datagram, std::span<std::uint8_t> packet);

/// Nothing for a malformed packet.
std::optional<Datagram> decode_datagram(std::span<const std::uint8_t> packet);

}  // namespace fabricscope::hw
