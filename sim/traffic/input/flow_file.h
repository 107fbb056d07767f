#pragma once

#include <array>

#include "model/io/files.h"
#include "sim/traffic/program.h"

namespace fabricscope {

/// What `start` means in an htsim connection matrix, which depends on whose htsim it is for.
enum class StartUnit { picoseconds, microseconds };
inline constexpr std::array<std::string_view, 2> start_unit_names{"ps", "us"};

/// Reads a CSV table (`src,dst,bytes,start_ns`), an htsim connection matrix or an HPCC flow file,
/// told apart by their content. Numbers in place of endpoint names are ranks. Throws InputError.
FlowList read_flow_file(const TextFile& file, const Topology& topology,
                        std::span<const NodeId> ranks,
                        std::optional<StartUnit> unit = std::nullopt);

}  // namespace fabricscope
