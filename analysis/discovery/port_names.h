#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fabricscope {

/// The names that LLDP has for one port. Any may be empty.
struct HeardPort {
  /// In the dump of the port's own host or switch.
  std::string own;
  /// What its neighbour hears as the port's id, which may be an alias.
  std::string advertised;
  /// What its neighbour hears as the description: a name, or any text.
  std::string description;

  /// The best name that no other port of its device has.
  const std::string& id() const { return own.empty() ? advertised : own; }
};

/// By arc: the port that it leaves through. Empty without LLDP.
using HeardPorts = std::vector<HeardPort>;

namespace discovery {

/// The numbers in a port's name, apart from a leading speed: `400GE1/0/3` gives 1, 0 and 3.
std::vector<std::uint64_t> port_numbers(std::string_view name);

/// The name in lower case with `#` for each number: `swp#`. Ports of one style compare as text.
std::string port_style(std::string_view name);

}  // namespace discovery
}  // namespace fabricscope
