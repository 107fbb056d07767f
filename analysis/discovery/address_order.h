#pragma once

#include "model/graph/ids.h"

namespace fabricscope::discovery {

/// IP addresses by value, then any others by their text.
bool address_less(const Address& first, const Address& second);

/// Whether two IP addresses differ by one, as the ends of a point-to-point subnet do. This only
/// ever chooses between readings that the traces support equally.
bool are_consecutive(const Address& first, const Address& second);

}  // namespace fabricscope::discovery
