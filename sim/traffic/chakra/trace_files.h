#pragma once

#include <map>

#include "model/io/json_reader.h"
#include "sim/traffic/chakra/trace.h"

namespace fabricscope::chakra {

/// The ranks of each process group.
using GroupTable = std::map<std::string, std::vector<std::uint32_t>>;

struct TraceSet {
  std::string prefix;
  /// By rank.
  std::vector<Trace> traces;
  /// From `PREFIX.groups.json`, if there is one.
  GroupTable groups;
};

/// The traces `PREFIX.RANK.et`, perhaps gzipped, where `path` is that prefix or one of them.
/// Nothing where it is neither. Throws InputError, also where a rank below the last has no file.
std::optional<TraceSet> read_trace_set(const std::string& path, std::size_t most_ranks);

/// Throws InputError.
GroupTable read_group_table(const JsonValue& json);

}  // namespace fabricscope::chakra
