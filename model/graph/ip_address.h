#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/graph/ids.h"

namespace fabricscope {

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

/// The one spelling of an address, so that equal values are equal text: dotted for IPv4 and its
/// mapped GIDs, the shortest form for IPv6, lower case for an EID. Other text stays as it is.
Address canonical_address(std::string_view text);

}  // namespace fabricscope
