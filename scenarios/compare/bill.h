#pragma once

#include "model/io/json_writer.h"
#include "scenarios/compare/prices.h"
#include "topologies/hardware/hardware.h"

namespace fabricscope {

/// Writes a row's `cost` and `power_watts`, and the `bill` whose sums they are. A size that is not
/// listed takes the nearest that is, in proportion to its ports and their rate.
void write_bill(JsonWriter& json, const Hardware& hardware, const PriceList& prices);

}  // namespace fabricscope
