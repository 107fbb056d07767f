#include "analysis/discovery/address_order.h"

#include <algorithm>
#include <array>
#include <optional>

#include "model/graph/ip_address.h"

namespace fabricscope::discovery {
namespace {

/// The upper and the lower 64 bits.
using AddressValue = std::array<std::uint64_t, 2>;

std::optional<AddressValue> value_of(const Address& address) {
  const auto parsed = IpAddress::parse(address);
  if (!parsed) return std::nullopt;
  AddressValue value{};
  for (std::size_t i = 0; i < parsed->bytes.size(); ++i)
    value[i / 8] = value[i / 8] << 8 | parsed->bytes[i];
  return value;
}

}  // namespace

bool address_less(const Address& first, const Address& second) {
  const auto x = value_of(first);
  const auto y = value_of(second);
  if (x && y) return *x < *y;
  return x || y ? x.has_value() : first < second;
}

bool are_consecutive(const Address& first, const Address& second) {
  const auto x = value_of(first);
  const auto y = value_of(second);
  return x && y && (*x)[0] == (*y)[0] &&
         std::max((*x)[1], (*y)[1]) - std::min((*x)[1], (*y)[1]) == 1;
}

}  // namespace fabricscope::discovery
