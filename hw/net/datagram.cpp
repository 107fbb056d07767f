#include "hw/net/datagram.h"

#include "model/basics/error.h"

namespace fabricscope::hw {
namespace {

/// "FSCP", the version, two reserved bytes and the place of the kind.
constexpr std::uint64_t datagram_signature = 0x4653'4350'0100'0000;

template <typename T>
void put_big_endian(std::uint8_t*& at, T value) {
  for (auto byte = sizeof(T); byte-- > 0;) *at++ = static_cast<std::uint8_t>(value >> (8 * byte));
}

template <typename T>
void take_big_endian(const std::uint8_t*& at, T& value) {
  value = 0;
  for (std::size_t byte = 0; byte < sizeof(T); ++byte) value = static_cast<T>(value << 8 | *at++);
}

/// Visits the fields after the signature in their order on the wire.
template <typename D, typename Visit>
void for_each_field(D& datagram, const Visit& visit) {
  visit(datagram.token);
  visit(datagram.train);
  visit(datagram.sequence);
  visit(datagram.turnaround_ns);
  visit(datagram.earlier_sequence);
  visit(datagram.earlier_turnaround_ns);
}

}  // namespace

void encode_datagram(const Datagram& datagram, std::span<std::uint8_t> packet) {
  FABRICSCOPE_CHECK(packet.size() >= Datagram::size_bytes);
  std::uint8_t* at = packet.data();
  put_big_endian(at, datagram_signature | static_cast<std::uint8_t>(datagram.kind));
  for_each_field(datagram, [&](auto field) { put_big_endian(at, field); });
}

std::optional<Datagram> decode_datagram(std::span<const std::uint8_t> packet) {
  if (packet.size() < Datagram::size_bytes) return std::nullopt;
  const std::uint8_t* at = packet.data();
  std::uint64_t head = 0;
  take_big_endian(at, head);
  const std::uint64_t kind = head ^ datagram_signature;
  if (kind < 1 || kind > 3) return std::nullopt;
  Datagram datagram{.kind = static_cast<DatagramKind>(kind)};
  for_each_field(datagram, [&](auto& field) { take_big_endian(at, field); });
  return datagram;
}

}  // namespace fabricscope::hw
