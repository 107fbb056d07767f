#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/probing/diagnosis.h"

namespace fabricscope {

/// A fault that a simulation injected. It holds names, so that it is scored without a topology.
struct TrueFault {
  std::string kind;
  /// One of these two is set.
  std::string link;
  std::string node;
  std::string direction_from;
  std::uint32_t from_round = 0;
  std::optional<std::uint32_t> until_round;
  /// The scenario key that says how bad it is, with its value. Empty for a kind without degrees.
  std::string severity_key;
  double severity = 0;
  /// The kinds of finding that explain it rightly.
  std::vector<FindingKind> causes;
  /// For a pause storm at a node: its links, any of which names the storm as well as the node does.
  std::vector<std::string> paused_links;
  /// An event of a host. Naming it is neither required nor a blame.
  bool is_event = false;
};

/// Rounds in each of which traffic held a standing queue or a pause on a link at some time,
/// whether a fault meant it or not.
struct TrueCongestion {
  std::string link;
  std::uint32_t from_round = 0;
  /// The first round without. Absent: unknown, as in the files of release 1.0.
  std::optional<std::uint32_t> until_round;
  /// The nodes at its ends, where known.
  std::vector<std::string> ends;
};

/// What really happened in a simulated run. Only the scorer reads it.
struct Truth {
  std::uint64_t seed = 0;
  std::vector<TrueFault> faults;
  /// Those of one link stand together.
  std::vector<TrueCongestion> congestion;
};

}  // namespace fabricscope
