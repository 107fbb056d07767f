#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"
#include "sim/engine/never.h"
#include "sim/faults/fault_kind.h"

namespace fabricscope {

/// The round of a scenario that sets none, and of `traffic`, which has none.
inline constexpr Duration default_round = std::chrono::seconds(1);
inline constexpr std::uint32_t max_round_count = 1'000'000;

/// Something that goes wrong for a while.
struct Fault {
  const FaultKind* kind = nullptr;
  /// Exactly one of these is set.
  std::optional<LinkId> link;
  std::optional<NodeId> node;
  /// Only packets that leave this end of the link are hit.
  std::optional<NodeId> direction_from;
  /// The keys that were given, by their names in the kind's row.
  std::map<std::string_view, double> values;

  /// Both count from the moment of injection.
  Duration start{};
  Duration end = never;
  /// The unit of the defaults that count in rounds.
  Duration round = default_round;

  double value(const FaultKey& key) const;
  Duration milliseconds(const FaultKey& key) const { return from_ns(value(key) * 1e6); }
  std::optional<Rhythm> rhythm() const;

  /// What it alone does, while in force, to its link's directions or to its node.
  ArcCondition link_effect() const;
  NodeCondition node_effect() const;
  bool takes_links_down() const { return link_effect().down || node_effect().down; }
  bool touches_traffic() const { return node_effect() != NodeCondition{.agent_down = true}; }
};

/// The link directions that a fault sits on: those of its link, or those into its node.
std::vector<ArcId> arcs_of(const Fault& fault, const Topology& topology);

}  // namespace fabricscope
