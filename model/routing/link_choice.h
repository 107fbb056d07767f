#pragma once

#include <optional>
#include <span>

#include "model/probing/probe.h"
#include "model/routing/path_space.h"

namespace fabricscope {

/// Where links are independent, a sender names them in its packet's source port. That number has a
/// digit for each fork among links of an endpoint, in travel order. Switches still hash among the
/// links between them.
///
/// The first digit counts from a link that depends on the two ends, so that a sender's flows
/// spread. Each later one counts from the link of like rank, so that flows which left apart arrive
/// apart.
class LinkChoice {
 public:
  LinkChoice(NodeId src, NodeId dst, SourcePort sport)
      : digits_(static_cast<SourcePort>(sport - first_source_port)), ends_(src + dst) {}

  /// Whether the sender picks among these ways on, of which there is at least one.
  static bool applies(const Topology& topology, std::span<const ArcId> slots) {
    return slots.size() > 1 && (topology.is_endpoint(topology.tail(slots[0])) ||
                                topology.is_endpoint(topology.head(slots[0])));
  }

  /// The slot at the next fork.
  std::size_t take(std::size_t slot_count);

 private:
  std::size_t digits_;
  std::size_t ends_;
  std::size_t last_slot_ = 0;
  /// 0 before the first fork.
  std::size_t last_count_ = 0;
};

/// The lowest source port that names a path. Nothing where senders do not pick links, where a
/// switch hashes on the way, or where a failure could move the path unseen.
std::optional<SourcePort> port_that_picks(const Fabric& fabric, const Path& path);

}  // namespace fabricscope
