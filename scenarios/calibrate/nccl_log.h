#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/io/files.h"
#include "sim/traffic/library/library.h"
#include "sim/traffic/patterns/pattern.h"

namespace fabricscope {

/// One table of an nccl-tests log.
struct NcclTest {
  struct Row {
    /// As printed: the whole buffer, also of an all-to-all.
    std::uint64_t size_bytes = 0;
    /// Out of place.
    double time_ns = 0;
  };

  std::string file_name;
  Pattern pattern = Pattern::all_reduce;
  /// For each rank, the number of its host, in the order in which the hosts appear.
  std::vector<std::uint32_t> hosts;
  std::optional<GpuKind> gpu;
  /// Without those of size 0, and never empty.
  std::vector<Row> rows;
};

struct NcclLog {
  std::vector<NcclTest> tests;
  /// What was left out.
  std::vector<std::string> warnings;
};

/// Reads the output of nccl-tests, amid launchers' tags and NCCL's own messages. A table's pattern
/// is the one that the log names, or else `pattern`, or else what its columns and the file's name
/// show. With `pattern`, tables named otherwise are left out. Throws InputError.
NcclLog read_nccl_log(const TextFile& file, std::optional<Pattern> pattern = {});

}  // namespace fabricscope
