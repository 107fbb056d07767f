#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/probing/diagnosis.h"
#include "sim/faults/conditions.h"

namespace fabricscope {

struct Fault;

/// A numeric key of a fault. Its name ends in its unit, and a `_count` is whole.
struct FaultKey {
  std::string_view name;
  double low = 0;
  double high = 0;
  /// Absent: the key is required.
  std::optional<double> fallback;
  /// Whether it says how severe the fault is. A kind has at most one such key.
  bool is_severity = false;
};

/// How long routes take to follow a link that goes down or comes back.
inline constexpr FaultKey reconvergence_key{"reconvergence_ms", 0, 3.6e6, 500};

/// A fault that comes and goes.
struct Rhythm {
  Duration on{};
  Duration off{};
  /// False: on and off in turn, starting on. True: each slot of length `on` is drawn by itself, and
  /// `off` is the mean time out of force for each slot in force.
  bool is_random = false;
};

/// The nodes on which a kind may sit.
enum class NodeRole { any, forwarding, endpoint };

/// All that the program knows of a kind of fault: one row of the table in fault_kind.cpp.
struct FaultKind {
  /// An effect adds to a condition, which other faults may have changed before. Its `cause` is the
  /// kind of finding that explains it rightly.
  struct LinkEffect {
    FindingKind cause;
    void (*apply)(const Fault&, ArcCondition&);
  };
  struct NodeEffect {
    NodeRole role;
    FindingKind cause;
    void (*apply)(const Fault&, NodeCondition&);
  };

  std::string_view name;
  std::vector<FaultKey> keys;
  /// It may sit wherever it has an effect.
  std::optional<LinkEffect> on_link;
  std::optional<NodeEffect> on_node;
  /// Null, or nothing returned: it is in force from its start to its end.
  std::optional<Rhythm> (*rhythm)(const Fault&) = nullptr;
  /// Of a kind with both effects: whether random faults go on endpoints unless asked otherwise.
  bool is_drawn_on_nodes = false;
  /// A host's trouble, which a monitor need not name and must not blame on a link.
  bool is_host_event = false;
  /// Whether it ends after a round where no end is given.
  bool lasts_one_round = false;

  /// Null for a kind that has no degrees.
  const FaultKey* severity_key() const;
};

std::span<const FaultKind> fault_kinds();
/// For a name that is in the table.
const FaultKind& fault_kind(std::string_view name);

}  // namespace fabricscope
