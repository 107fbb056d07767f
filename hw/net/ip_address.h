#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fabricscope::hw {

/// An IPv6 address or an IPv4-mapped one, which is also the layout of a RoCE GID.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<IpAddress> parse(const std::string& text);
  /// From the 4 bytes of an IPv4 address or the 16 of an IPv6 one. Throws InputError otherwise.
  static IpAddress from_bytes(std::string_view raw);

  std::string_view raw() const { return {reinterpret_cast<const char*>(bytes.data()), 16}; }
  bool is_v4() const;
  bool is_link_local() const;
  std::string text() const;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 trips over the generated comparison
  friend auto operator<=>(const IpAddress&, const IpAddress&) = default;
};

/// `HOST:PORT`, with brackets round an IPv6 address.
std::string host_and_port(const std::string& host, std::uint16_t port);

}  // namespace fabricscope::hw
