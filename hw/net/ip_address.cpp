#include "hw/net/ip_address.h"

#include <arpa/inet.h>

#include <algorithm>

#include "model/basics/error.h"

namespace fabricscope::hw {
namespace {

constexpr std::string_view mapped_prefix("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);

}  // namespace

std::optional<IpAddress> IpAddress::parse(const std::string& text) {
  std::array<char, 16> raw{};
  if (inet_pton(AF_INET, text.c_str(), raw.data()) == 1) return from_bytes({raw.data(), 4});
  if (inet_pton(AF_INET6, text.c_str(), raw.data()) == 1) return from_bytes({raw.data(), 16});
  return std::nullopt;
}

IpAddress IpAddress::from_bytes(std::string_view raw) {
  if (raw.size() != 4 && raw.size() != 16) throw InputError("an address has 4 or 16 bytes");
  IpAddress address;
  std::copy(mapped_prefix.begin(), mapped_prefix.end(), address.bytes.begin());
  std::copy_backward(raw.begin(), raw.end(), address.bytes.end());
  return address;
}

bool IpAddress::is_v4() const { return raw().starts_with(mapped_prefix); }

bool IpAddress::is_link_local() const { return bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80; }

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  return is_v4() ? inet_ntop(AF_INET, &bytes[12], buffer.data(), buffer.size())
                 : inet_ntop(AF_INET6, bytes.data(), buffer.data(), buffer.size());
}

std::string host_and_port(const std::string& host, std::uint16_t port) {
  const bool is_v6 = host.find(':') != std::string::npos;
  return (is_v6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

}  // namespace fabricscope::hw
