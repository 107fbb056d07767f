#pragma once

#include <cstddef>
#include <optional>

#include "model/io/files.h"

namespace fabricscope {

struct DotOutline {
  /// Just past the first graph.
  std::size_t end = 0;
  /// Where the keyword `strict` stands.
  std::optional<std::size_t> strict_at;
};

/// Counts what a DOT text would become, and throws InputError with the line where it passes a
/// limit. cgraph cannot be stopped once it runs, and one statement between two sets of nodes makes
/// an edge of every pair. Errors of syntax are left to cgraph. Warns of text after the graph.
DotOutline check_dot_limits(const TextFile& file);

}  // namespace fabricscope
