#pragma once

#include <cstdint>
#include <string_view>

#include "model/graph/topology.h"

namespace fabricscope {

/// How a node deals sprayed traffic over its ways on.
enum class Balance : std::uint8_t {
  even,
  /// In proportion to the capacity that is left towards the destination.
  weighted,
  /// The same, but a frame passes over a port whose queue is deeper than another's.
  adaptive,
};

/// Its key among a routing's settings.
inline constexpr std::string_view balance_key = "balance";

/// Throws InputError for an unknown value, and for one on a routing that does not spray.
Balance balance_of(const Routing& routing);

/// Takes a word of a spec's key `routing`: `ecmp`, `spray`, `weighted` or `adaptive`. Any other
/// changes nothing and gives false.
bool set_dealing(Routing& routing, std::string_view word);

}  // namespace fabricscope
