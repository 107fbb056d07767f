#include "model/graph/ip_address.h"

#include <arpa/inet.h>

#include <algorithm>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

constexpr std::string_view mapped_prefix("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);

}  // namespace

std::optional<IpAddress> IpAddress::parse(const std::string& text) {
  if (text.find('\0') != std::string::npos) return std::nullopt;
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

Address canonical_address(std::string_view text) {
  constexpr std::size_t eid_length = 32;
  Address address(trim(text));
  if (address.size() == eid_length &&
      address.find_first_not_of("0123456789abcdefABCDEF") == Address::npos)
    return to_lower(address);
  // An IPv4 address has no second spelling.
  if (address.find(':') == Address::npos || address.find('\0') != Address::npos) return address;
  const auto value = IpAddress::parse(address);
  return value ? value->text() : address;
}

}  // namespace fabricscope
