#pragma once

#include "model/io/files.h"
#include "sim/traffic/program.h"

namespace fabricscope {

/// Whether text starts as the flow files of HPCC and ns3-datacenter do: with a count, and then a
/// line of numbers.
bool is_hpcc_flow_file(const TextFile& file);

/// A flow's ends are node ids where the fabric is from HPCC's topology text, and else ranks. Throws
/// InputError.
FlowList read_hpcc_flow_file(const TextFile& file, const Topology& topology,
                             std::span<const NodeId> ranks);

}  // namespace fabricscope
