#pragma once

#include "model/io/files.h"
#include "sim/traffic/program.h"

namespace fabricscope {

/// The bytes that the ranks of a group send each other, as flows whose ends are ranks. The file is
/// a CSV table (`src,dst,bytes`), or a square of numbers with a row for each sender. Zeros and what
/// a rank sends itself are left out. Throws InputError.
std::vector<Flow> read_matrix_file(const TextFile& file, std::uint32_t rank_count);

}  // namespace fabricscope
