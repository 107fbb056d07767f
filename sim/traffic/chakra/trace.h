#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/basics/units.h"

namespace fabricscope::chakra {

/// In the order of the schema's CollectiveCommType.
enum class CollectiveKind {
  all_reduce,
  reduce,
  all_gather,
  gather,
  scatter,
  broadcast,
  all_to_all,
  reduce_scatter,
  reduce_scatter_block,
  barrier
};

struct TraceNode {
  /// All that moves no data counts as compute.
  enum class Kind { compute, send, receive, collective };

  std::uint64_t id = 0;
  std::string name;
  Kind kind = Kind::compute;
  bool is_on_cpu = false;
  Duration duration{};
  /// The ids of the nodes that must end first.
  std::vector<std::uint64_t> after;

  CollectiveKind collective = CollectiveKind::all_reduce;
  /// The input: of an all-gather, one rank's share.
  std::uint64_t size_bytes = 0;
  /// The process group; empty for all ranks.
  std::string group;
  std::uint64_t peer = 0;
  std::int64_t tag = 0;
};

inline std::string name_of(const TraceNode& node) {
  return "node " + std::to_string(node.id) + " " + quote(node.name);
}

/// One rank's execution trace.
struct Trace {
  std::string file_name;
  std::vector<TraceNode> nodes;

  /// Throws InputError as `FILE: node 7 'NAME': cause`.
  [[noreturn]] void fail(const TraceNode& node, std::string_view cause) const {
    throw InputError(file_name + ": " + name_of(node) + ": " + std::string(cause));
  }
};

/// Reads the records of a file that is no longer compressed. Throws InputError.
Trace decode_trace(const std::string& file_name, std::string_view bytes);

}  // namespace fabricscope::chakra
