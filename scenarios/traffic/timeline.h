#pragma once

#include "sim/traffic/result_text.h"

namespace fabricscope {

/// When the last flow arrived, or the last thing happened in a run that did not finish.
Duration last_moment(const TrafficResult& result);

/// An object with a lane for each name of a phase, or for each sender of a list of flows. A lane's
/// spans say when it computes, sends or is stalled. Gaps under a thousandth of the whole are
/// closed.
void write_timeline(JsonWriter& json, const TrafficReport& report);

}  // namespace fabricscope
