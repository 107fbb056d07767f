#pragma once

#include <span>
#include <string>

#include "model/graph/topology.h"
#include "model/io/json_writer.h"
#include "sim/world/frame_totals.h"
#include "sim/world/port_sample.h"

namespace fabricscope {

/// One line: the transport, and what its frames did.
std::string frames_text(const FrameTotals& totals, std::string_view transport);
void write_frame_members(JsonWriter& json, const FrameTotals& totals);

std::string port_samples_csv(std::span<const PortSample> samples, const Topology& topology);

}  // namespace fabricscope
